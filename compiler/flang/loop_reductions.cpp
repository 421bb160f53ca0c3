// Makes the descriptor of an array that `teams loop` reduces before the `teams`.
//
//   teams { d = describe(a); loop reduction(d) }  ->  d = describe(a); teams { loop reduction(d) }
//
// flang then gives `teams` the clause too, and would leave the descriptor behind.

#include "code.h"
#include "passes.h"

using namespace mlir;

namespace ferry {

static void hoist(Operation *Op, omp::TeamsOp Teams) {
  if (!Op || Op->getParentOp() != Teams)
    return;
  for (Value Operand : Op->getOperands())
    hoist(Operand.getDefiningOp(), Teams);
  Op->moveBefore(Teams);
}

void hoistLoopReductions(ModuleOp Module) {
  for (omp::LoopOp Loop : all<omp::LoopOp>(Module)) {
    auto Teams = dyn_cast<omp::TeamsOp>(Loop->getParentOp());
    for (Value Descriptor : Loop.getReductionVars())
      if (Teams && fir::isBoxAddress(Descriptor.getType()))
        for (Operation *User : llvm::to_vector(Descriptor.getUsers()))
          hoist(dyn_cast<fir::StoreOp>(User), Teams);
  }
}

} // namespace ferry
