// Follows one variable through a region's statements.
//
// A variable that every thread writes, or that each writes before it reads, is scratch space that
// nobody has made private. That is a race, and the program works only while each thread has a copy.

#include "exchange.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/OpenMPClause.h"

using namespace clang;

namespace {

template <class... Clauses>
bool isListed(const OMPExecutableDirective &Directive, const VarDecl *Variable) {
  auto Lists = [&](const auto *Clause) {
    auto IsIt = [&](const Expr *Item) { return isUseOf(Item, Variable); };
    return !Clause->isImplicit() && llvm::any_of(Clause->varlist(), IsIt);
  };
  return (llvm::any_of(Directive.getClausesOfKind<Clauses>(), Lists) || ...);
}

// Which threads run a statement.
enum class Runners { All, Some, OneAtATime };

struct Walk {
  const VarDecl *Variable;
  // On every path to here, the thread has written it.
  bool IsAssigned = false;
  // The same, but in its turn, and it has not met another thread since.
  bool HasOwnValue = false;
  int HeldLocks = 0;
  bool IsRead = false, ReadsOthers = false, MayMeet = false;
  bool AllWrite = false, SomeWrite = false, IsCombined = false;
  bool IsSurelyWritten = false, EscapesUnassigned = false;
  Exchange Found;

  void read() {
    IsRead = true;
    ReadsOthers |= !IsAssigned && !HasOwnValue;
  }

  void write(const Stmt *At, Runners Who) {
    const bool IsExclusive = Who == Runners::OneAtATime || HeldLocks > 0;
    AllWrite |= !IsExclusive && Who == Runners::All;
    SomeWrite |= !IsExclusive;
    IsAssigned |= !IsExclusive;
    if (Found.Place.isInvalid())
      Found.Place = At->getBeginLoc();
  }

  // Says whether the branch assigns it.
  bool branch(const Stmt *Code, Runners Who) {
    const bool Before = IsAssigned, HadOwnValue = HasOwnValue;
    walk(Code, std::max(Who, Runners::Some));
    HasOwnValue &= HadOwnValue;
    return std::exchange(IsAssigned, Before);
  }

  void walk(const Stmt *Code, Runners Who, bool IsValueUsed = false) {
    if (!Code || isa<UnaryExprOrTypeTraitExpr>(Code))
      return;
    if (const auto *Directive = dyn_cast<OMPExecutableDirective>(Code))
      return directive(*Directive, Who);
    if (const auto *Lambda = dyn_cast<LambdaExpr>(Code))
      return static_cast<void>(branch(Lambda->getBody(), Who));
    if (use(Code, Who, IsValueUsed))
      return;
    if (const auto *If = dyn_cast<IfStmt>(Code)) {
      for (const Stmt *First : std::initializer_list<const Stmt *>{
               If->getInit(), If->getConditionVariableDeclStmt(), If->getCond()})
        walk(First, Who, true);
      const bool InThen = branch(If->getThen(), Who), InElse = branch(If->getElse(), Who);
      IsAssigned |= InThen && InElse;
    } else if (const auto *For = dyn_cast<ForStmt>(Code)) {
      walk(For->getInit(), Who);
      walk(For->getCond(), Who, true);
      branch(For->getBody(), Who);
      branch(For->getInc(), Who);
    } else {
      children(Code, Who);
    }
    if (const auto *Call = dyn_cast<CallExpr>(Code))
      called(Call->getDirectCallee());
  }

  void children(const Stmt *Code, Runners Who) {
    const auto *Operator = dyn_cast<BinaryOperator>(Code);
    const bool Chooses =
        isa<WhileStmt, SwitchStmt, CXXForRangeStmt, AbstractConditionalOperator>(Code) ||
        (Operator && Operator->isLogicalOp());
    bool IsFirst = true;
    for (const Stmt *Child : Code->children()) {
      if (!Child)
        continue;
      if (!std::exchange(IsFirst, false) && Chooses)
        branch(Child, Who);
      else
        walk(Child, Who, !isa<CompoundStmt>(Code));
    }
  }

  // Says whether the code is one use of the variable.
  bool use(const Stmt *Code, Runners Who, bool IsValueUsed) {
    const auto *Cast = dyn_cast<ImplicitCastExpr>(Code);
    const auto *Binary = dyn_cast<BinaryOperator>(Code);
    const auto *Unary = dyn_cast<UnaryOperator>(Code);
    if (Cast && isUseOf(Cast->getSubExpr(), Variable) &&
        (Cast->getCastKind() == CK_LValueToRValue || Cast->getType().isConstQualified())) {
      read();
      return true;
    }
    const bool Assigns = Binary && Binary->isAssignmentOp() && isUseOf(Binary->getLHS(), Variable);
    const bool Steps =
        Unary && Unary->isIncrementDecrementOp() && isUseOf(Unary->getSubExpr(), Variable);
    if (Assigns)
      walk(Binary->getRHS(), Who, true);
    if (IsValueUsed && (Steps || (Assigns && Binary->isCompoundAssignmentOp())))
      read();
    const bool Escapes = isUseOf(Code, Variable);
    // What gets its address may read it, and may write it.
    EscapesUnassigned |= Escapes && !IsAssigned;
    HasOwnValue |= Assigns && !Binary->isCompoundAssignmentOp();
    IsSurelyWritten |= Assigns || Steps;
    if (Assigns || Steps || Escapes)
      write(Code, Escapes ? std::max(Who, Runners::Some) : Who);
    return Assigns || Steps || Escapes;
  }

  void called(const FunctionDecl *Function) {
    const StringRef Name = Function && Function->getIdentifier() ? Function->getName() : "";
    if (Name.starts_with("omp_") && Name.ends_with("_lock")) {
      const bool Sets = Name.contains("_set_") || Name.contains("_test_");
      HeldLocks += Sets - Name.contains("_unset_");
      HasOwnValue &= !Sets;
    }
    MayMeet |= !Name.starts_with("omp_") && !(Function && Function->getBuiltinID());
  }

  void directive(const OMPExecutableDirective &Directive, Runners Who) {
    const auto *Atomic = dyn_cast<OMPAtomicDirective>(&Directive);
    const bool IsUpdated = Atomic && isUseOf(Atomic->getX(), Variable);
    const bool Excludes = IsUpdated || isa<OMPCriticalDirective, OMPOrderedDirective>(Directive);
    const bool IsRunByAll = Atomic || isa<OMPSimdDirective>(Directive);
    const bool Meets =
        !Excludes && !IsRunByAll && !isa<OMPMasterDirective, OMPMaskedDirective>(Directive);
    MayMeet |= Meets;
    HasOwnValue &= !Meets && !Excludes;
    if (isListed<OMPReductionClause, OMPLastprivateClause, OMPLinearClause>(Directive, Variable)) {
      // A worksharing construct leaves its result with one thread.
      const OpenMPDirectiveKind Kind = Directive.getDirectiveKind();
      IsCombined |= Kind == llvm::omp::OMPD_loop ||
                    (isOpenMPWorksharingDirective(Kind) && !isOpenMPParallelDirective(Kind));
      return write(&Directive, Who);
    }
    if (isListed<OMPFirstprivateClause>(Directive, Variable))
      return read();
    for (const OMPClause *Clause : Directive.clauses())
      if (!isa<OMPSharedClause, OMPPrivateClause, OMPFirstprivateClause, OMPFlushClause>(Clause))
        llvm::for_each(Clause->children(), [&](const Stmt *It) { walk(It, Who, true); });
    if (isPrivateIn(Directive, Variable) || !Directive.hasAssociatedStmt())
      return;
    Found.HasAtomic |= IsUpdated;
    if (Excludes || IsRunByAll)
      walk(Directive.getRawStmt(), Excludes ? Runners::OneAtATime : Who);
    else
      branch(Directive.getRawStmt(), Who);
  }
};

} // namespace

bool isUseOf(const Stmt *Code, const VarDecl *Variable) {
  const auto *Expression = dyn_cast_or_null<Expr>(Code);
  const auto *Use = Expression ? dyn_cast<DeclRefExpr>(Expression->IgnoreParens()) : nullptr;
  return Use && Use->getDecl()->getCanonicalDecl() == Variable->getCanonicalDecl();
}

bool isPrivateIn(const OMPExecutableDirective &Directive, const VarDecl *Variable) {
  auto IsIt = [&](const Expr *Counter) { return isUseOf(Counter, Variable); };
  const auto *Loop = dyn_cast<OMPLoopDirective>(&Directive);
  const auto *Default = Directive.getSingleClause<OMPDefaultClause>();
  const bool IsByDefault =
      Default && (Default->getDefaultKind() == llvm::omp::OMP_DEFAULT_private ||
                  Default->getDefaultKind() == llvm::omp::OMP_DEFAULT_firstprivate);
  return (Loop && llvm::any_of(Loop->counters(), IsIt)) ||
         (IsByDefault && !isListed<OMPSharedClause>(Directive, Variable)) ||
         isListed<OMPPrivateClause, OMPFirstprivateClause, OMPLastprivateClause, OMPReductionClause,
                  OMPLinearClause>(Directive, Variable);
}

Exchange findExchange(const Stmt *Body, const VarDecl *Variable) {
  Walk All{.Variable = Variable, .Found = {}};
  All.walk(Body, Runners::All);
  if (All.EscapesUnassigned && All.IsSurelyWritten)
    All.IsRead = All.ReadsOthers = true;
  const bool CanBeSeen = All.Found.Place.isValid() && All.IsRead;
  All.Found.ByExclusion = CanBeSeen && !All.SomeWrite && All.ReadsOthers;
  All.Found.AcrossBarrier =
      CanBeSeen && (All.IsCombined || (!All.AllWrite && All.MayMeet && All.ReadsOthers));
  return All.Found;
}
