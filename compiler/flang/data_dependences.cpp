// Puts a data construct that has `depend` in a task, since flang has no code for that clause.
//
//   !$omp target update from(a) nowait depend(in: a)  ->  task depend(in: a) { update from(a) }
//
// Without `nowait` the task is not deferred.

#include "code.h"
#include "passes.h"

using namespace mlir;

namespace ferry {

template <class Op> static void defer(ModuleOp Module) {
  for (Op Construct : all<Op>(Module)) {
    if (Construct.getDependVars().empty())
      continue;
    Builder B(Construct);
    omp::TaskOperands Clauses;
    Clauses.dependVars = Construct.getDependVars();
    llvm::append_range(Clauses.dependKinds, Construct.getDependKindsAttr());
    if (!Construct.getNowait())
      Clauses.ifExpr = B.createBool(B.Line, false);
    B.createBlock(&B.make<omp::TaskOp>(Clauses).getRegion());
    Construct->moveBefore(B.make<omp::TerminatorOp>());
    Construct.getDependVarsMutable().clear();
    Construct.removeDependKindsAttr();
    Construct.removeNowaitAttr();
  }
}

void deferDataConstructs(ModuleOp Module) {
  defer<omp::TargetEnterDataOp>(Module);
  defer<omp::TargetExitDataOp>(Module);
  defer<omp::TargetUpdateOp>(Module);
}

} // namespace ferry
