// Gives a target region the `restrict` of its function's parameters, where that holds.
//
//   void f(float *restrict a, float *b) {     ->    kernel(ptr noalias %a, ptr %b)
//   #pragma omp target
//
// `restrict` allows copies of the pointer, yet clang always keeps it for a plain `target`, and never
// for a combined one. Here it stays only if all the region's pointers come straight from the function's
// caller, and only for a GPU, where tune/restricted.rs also looks for copies in memory.

#include "action.h"
#include "clang/AST/StmtOpenMP.h"

using namespace clang;

namespace {

using Variables = llvm::DenseSet<const ValueDecl *>;

// Any use but a plain read may change a variable.
void findChanged(const Stmt *Code, Variables &Changed) {
  llvm::SmallVector<const Stmt *> Pending{Code};
  while (!Pending.empty()) {
    const Stmt *Next = Pending.pop_back_val();
    const auto *Cast = dyn_cast_or_null<ImplicitCastExpr>(Next);
    if (!Next || (Cast && Cast->getCastKind() == CK_LValueToRValue &&
                  isa<DeclRefExpr>(Cast->getSubExpr()->IgnoreParens())))
      continue;
    if (const auto *Use = dyn_cast<DeclRefExpr>(Next))
      Changed.insert(Use->getDecl());
    else if (const auto *Region = dyn_cast<CapturedStmt>(Next))
      Pending.push_back(Region->getCapturedStmt());
    else
      llvm::append_range(Pending, Next->children());
  }
}

struct Marker : Visitor {
  using Visitor::Visitor;

  bool VisitOMPExecutableDirective(OMPExecutableDirective *Directive) override {
    if (!isOpenMPTargetExecutionDirective(Directive->getDirectiveKind()))
      return true;
    const CapturedStmt *Region = Directive->getCapturedStmt(llvm::omp::OMPD_target);
    const DeclContext *Context = Region->getCapturedDecl();
    if (Context->isDependentContext())
      return true;
    while (isa<CapturedDecl>(Context))
      Context = Context->getParent();

    auto IsNoCopy = [&](const auto &Capture) { return isNoCopy(Capture, Context); };
    for (auto [Capture, Field] :
         llvm::zip(Region->captures(), Region->getCapturedRecordDecl()->fields())) {
      if (!Capture.capturesVariableByCopy() ||
          !Capture.getCapturedVar()->getType().isRestrictQualified() ||
          !Field->getType()->isPointerType())
        continue;
      const bool Holds = IsForGpu && llvm::all_of(Region->captures(), IsNoCopy);
      const QualType Plain = Field->getType().getUnqualifiedType();
      Field->setType(Holds ? Plain.withRestrict() : Plain);
    }
    return true;
  }

  bool isNoCopy(const CapturedStmt::Capture &Capture, const DeclContext *Context) {
    if (!Capture.capturesVariable() && !Capture.capturesVariableByCopy())
      return true;
    const VarDecl *Variable = Capture.getCapturedVar();
    const QualType Type = Variable->getType();
    if (!Type->isPointerType() && !Type->isReferenceType())
      return true;
    // A constructor's initialisers are not in its body.
    const auto *Function = dyn_cast<FunctionDecl>(Context);
    if (!Function || isa<CXXConstructorDecl>(Function) || !isa<ParmVarDecl>(Variable) ||
        Variable->getDeclContext() != Context)
      return false;
    if (Searched.insert(Function).second)
      findChanged(Function->getBody(), Changed);
    return !Type->isPointerType() || !Changed.contains(Variable);
  }

  llvm::DenseSet<const FunctionDecl *> Searched;
  Variables Changed;
};

const FrontendPluginRegistry::Add<Action<Marker>> Registration("ferry-restricted", "");

} // namespace
