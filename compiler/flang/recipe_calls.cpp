// Keeps the calls by which a clause makes, combines and frees its copies.
//
//   !$omp parallel do private(p)    _FortranAInitialize(p)  ->  the same, where flang leaves nothing
//
// flang takes a function that only such a recipe calls for the host's, and deletes its calls.

#include "code.h"
#include "passes.h"

using namespace mlir;

namespace ferry {

void keepCallsOfRecipes(ModuleOp Module) {
  if (!cast<omp::OffloadModuleInterface>(*Module).getIsTargetDevice())
    return;
  for (Operation &Recipe : Module.getOps()) {
    if (!isa<omp::PrivateClauseOp, omp::DeclareReductionOp>(Recipe))
      continue;
    for (fir::CallOp Call : all<fir::CallOp>(&Recipe)) {
      func::FuncOp Callee = calleeOf(Call);
      if (Callee && (Callee.empty() || runsOnDevice(Call)))
        cast<omp::DeclareTargetInterface>(*Callee).setDeclareTarget(
            omp::DeclareTargetDeviceType::any, omp::DeclareTargetCaptureClause::to, false);
    }
  }
}

} // namespace ferry
