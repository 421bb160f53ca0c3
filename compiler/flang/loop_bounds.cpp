// Has the bounds of a `distribute parallel do` read the original variables, as they do on the host.
//
//   !$omp target teams distribute parallel do private(n)
//   do i = 1, n                                    the thread's n, which has no value  ->  the original

#include "items.h"
#include "passes.h"
#include "sources.h"

using namespace mlir;

namespace ferry {

void readOriginalBounds(ModuleOp Module) {
  for (omp::LoopNestOp Nest : all<omp::LoopNestOp>(Module)) {
    auto Parallel = Nest->getParentOfType<omp::ParallelOp>();
    auto Around = Nest->getParentOfType<omp::LoopNestOp>();
    if (!Parallel || !Parallel.isComposite() || (Around && Parallel->isAncestor(Around)))
      continue;
    auto InBounds = sourcesOf(Nest.getOperands());
    SmallVector<std::pair<Value, BlockArgument>> Copies;
    cast<omp::BlockArgOpenMPOpInterface>(*Parallel).getBlockArgsPairs(Copies);
    for (auto [Original, Copy] : Copies)
      for (Operation *Declaration : llvm::to_vector(Copy.getUsers())) {
        if (!isa<hlfir::DeclareOp>(Declaration) || !InBounds.contains(Declaration))
          continue;
        Operation *Outer = OpBuilder(Declaration).clone(*Declaration);
        Outer->replaceUsesOfWith(Copy, Original);
        Declaration->replaceUsesWithIf(
            Outer->getResults(), [&](OpOperand &Use) { return InBounds.contains(Use.getOwner()); });
      }
  }
}

} // namespace ferry
