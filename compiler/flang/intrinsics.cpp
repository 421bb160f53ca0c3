// Writes out the intrinsics on arrays as loops, at every -O.
//
//   c = matmul(a, b)    _FortranAMatmulReal8Real8(c, a, b)  ->  three loops
//
// flang does so only from -O1, and otherwise calls routines that only the host has.

#include "code.h"
#include "flang/Optimizer/HLFIR/Passes.h"
#include "mlir/Pass/PassManager.h"
#include "passes.h"

using namespace mlir;

namespace ferry {

void inlineIntrinsics(ModuleOp Module) {
  PassManager Passes(Module.getContext());
  Passes.addPass(hlfir::createSimplifyHLFIRIntrinsics({/*allowNewSideEffects=*/true}));
  std::ignore = Passes.run(Module);
}

// flang's own way fails if the loops read another expression, as in `matmul(a, transpose(b))`.
void giveResultsStorage(ModuleOp Module) {
  for (auto Result : all<hlfir::EvaluateInMemoryOp>(Module)) {
    Builder B(Result);
    auto [Storage, IsOnHeap] = hlfir::computeEvaluateOpInNewTemp(
        B.Line, B, Result, Result.getShape(), Result.getTypeparams());
    Value Held = B.make<hlfir::AsExprOp>(Result.getType(), Storage, B.createBool(B.Line, IsOnHeap));
    Result.replaceAllUsesWith(Held);
    Result.erase();
  }
}

} // namespace ferry
