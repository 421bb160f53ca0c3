// Lets the threads of a combined construct share a scalar or a pointer.
//
//   #pragma omp target parallel          parallel(x)    ->    parallel(&x)
//   { if (thread == 0) x = 1; barrier; use(x); }
//
// `x` is `firstprivate` on `target` and shared within it, but clang copies it for each thread. That is
// faster, so it stays wherever no thread could see another's write. All teams would have to share it
// too, which is refused here under a lock, and by host/shared_scalars.rs for atomics.

#include "action.h"
#include "exchange.h"
#include "clang/AST/OpenMPClause.h"

using namespace clang;

namespace {

// A variable is there if the region has it by value, and no clause says so.
OMPClause **findImplicitCopy(OMPExecutableDirective &Target, const VarDecl *Variable) {
  for (OMPClause *const &Clause : Target.clauses())
    if (const auto *Copies = dyn_cast<OMPFirstprivateClause>(Clause))
      for (const Expr *Item : Copies->varlist())
        if (Copies->isImplicit() && isUseOf(Item, Variable))
          return const_cast<OMPClause **>(&Clause);
  return nullptr;
}

OMPClause *without(const OMPClause *Clause, const VarDecl *Variable, const ASTContext &Context) {
  auto *Old = const_cast<OMPFirstprivateClause *>(cast<OMPFirstprivateClause>(Clause));
  SmallVector<Expr *> Items, Copies, Starts;
  for (auto [Item, Copy, Start] : llvm::zip(Old->varlist(), Old->private_copies(), Old->inits()))
    if (!isUseOf(Item, Variable)) {
      Items.push_back(Item);
      Copies.push_back(Copy);
      Starts.push_back(Start);
    }
  return OMPFirstprivateClause::Create(Context, {}, {}, {}, Items, Copies, Starts,
                                       Old->getPreInitStmt());
}

const OMPExecutableDirective *teamsOf(const OMPExecutableDirective &Target) {
  const auto *Inner = dyn_cast<OMPExecutableDirective>(Target.getRawStmt()->IgnoreContainers());
  for (const OMPExecutableDirective *Directive : {&Target, Inner})
    if (Directive && isOpenMPTeamsDirective(Directive->getDirectiveKind()))
      return Directive;
  return nullptr;
}

bool mayBeSeveral(const OMPExecutableDirective &Teams, const ASTContext &Context) {
  const auto *Count = Teams.getSingleClause<OMPNumTeamsClause>();
  return !Count ||
         Count->getNumTeams().front()->getIntegerConstantExpr(Context) != llvm::APSInt::get(1);
}

struct Sharer : Visitor {
  explicit Sharer(CompilerInstance &Compiler) : Visitor(Compiler), Compiler(Compiler) {}

  bool VisitOMPExecutableDirective(OMPExecutableDirective *Target) override {
    if (!isOpenMPTargetExecutionDirective(Target->getDirectiveKind()))
      return true;
    CapturedStmt *Region = Target->getInnermostCapturedStmt();
    if (Region->getCapturedDecl()->isDependentContext())
      return true;
    for (auto [Capture, Field] :
         llvm::zip(Region->captures(), Region->getCapturedRecordDecl()->fields()))
      if (Capture.capturesVariable() || Capture.capturesVariableByCopy())
        examine(*Target, Capture, *Field);
    return true;
  }

  void examine(OMPExecutableDirective &Target, CapturedStmt::Capture &Capture, FieldDecl &Field) {
    VarDecl *Variable = Capture.getCapturedVar();
    OMPClause **Clause = findImplicitCopy(Target, Variable);
    if ((!Capture.capturesVariableByCopy() && !Clause) || isPrivateIn(Target, Variable) ||
        !Variable->getType().getNonReferenceType()->isScalarType())
      return;
    const ASTContext &Context = Compiler.getASTContext();
    const OMPExecutableDirective *Teams = teamsOf(Target);
    const bool IsCombined = isOpenMPParallelDirective(Target.getDirectiveKind());
    if (!IsCombined && !Teams)
      return;
    const Exchange Found = findExchange(Target.getRawStmt(), Variable);
    // The iterations of a loop cannot meet at a barrier.
    if (!Found.ByExclusion && !(Found.AcrossBarrier && isa<OMPTargetParallelDirective>(Target)))
      return;
    if (Teams && Found.HasAtomic)
      return;
    if (Teams && mayBeSeveral(*Teams, Context))
      return refuse(Found.Place, Variable);
    if (!IsCombined)
      return;
    if (!Capture.capturesVariableByCopy())
      return refuse(Found.Place, Variable);
    Capture = CapturedStmt::Capture(Capture.getLocation(), CapturedStmt::VCK_ByRef, Variable);
    Field.setType(Context.getLValueReferenceType(Field.getType()));
    if (Clause)
      *Clause = without(*Clause, Variable, Context);
  }

  void refuse(SourceLocation Place, const VarDecl *Variable) {
    DiagnosticsEngine &Engine = Compiler.getDiagnostics();
    Engine.Report(
        Place, Engine.getCustomDiagID(DiagnosticsEngine::Error,
                                      "the threads share `%0`, but the compiler gives each a copy"))
        << Variable->getName();
    Engine.Report(Place, Engine.getCustomDiagID(DiagnosticsEngine::Note, "%0"))
        << (Variable->getType()->isPointerType()
                ? "Let them share an index, and name that in map(to: ...)."
                : "Name it in map(to: ...), or in map(...) to get its value back.");
  }

  CompilerInstance &Compiler;
};

const FrontendPluginRegistry::Add<Action<Sharer>> Registration("ferry-shared-scalars", "");

} // namespace
