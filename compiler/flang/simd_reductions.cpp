// Has `do simd` reduce an array into each thread's copy.
//
//   !$omp do simd reduction(+: a)    each thread: a += its lanes' copy, in a race  ->  do reduction(+: a)
//
// flang gives `simd` a descriptor of its own, and then does not see that it is of the same array.

#include "passes.h"
#include "reductions.h"

using namespace mlir;

namespace ferry {

void joinSimdReductions(ModuleOp Module) {
  for (omp::SimdOp Lanes : all<omp::SimdOp>(Module)) {
    auto Threads = dyn_cast<omp::WsloopOp>(Lanes->getParentOp());
    if (!Threads || Threads.getReductionSymsAttr() != Lanes.getReductionSymsAttr())
      continue;
    for (unsigned Place = Lanes.getReductionVars().size(); Place--;)
      if (fir::isBoxAddress(Lanes.getReductionVars()[Place].getType())) {
        copyIn(Lanes, Place).replaceAllUsesWith(copyIn(Threads, Place));
        dropReduction(Lanes, Place);
      }
  }
}

} // namespace ferry
