// Counts the iterations of `collapse` in 64 bits, in a region.
//
//   !$omp ... collapse(3)    2048 * 2048 * 2048 = 0, in the counters' 32 bits  ->  8589934592

#include "code.h"
#include "passes.h"

using namespace mlir;

namespace ferry {

static bool isKnownToFit(omp::LoopNestOp Nest) {
  double Most = 1;
  for (auto [First, Last] : llvm::zip(Nest.getLoopLowerBounds(), Nest.getLoopUpperBounds())) {
    APInt From, To;
    if (!matchPattern(First, m_ConstantInt(&From)) || !matchPattern(Last, m_ConstantInt(&To)))
      return false;
    Most *= std::abs(To.signedRoundToDouble() - From.signedRoundToDouble()) + 1;
  }
  return Most <= INT32_MAX;
}

static void widen(omp::LoopNestOp Nest, OpOperand &Bound) {
  SmallVector<omp::LoopWrapperInterface> Wrappers;
  Nest.gatherWrappers(Wrappers);
  Builder B(Wrappers.back());
  // The host works out such a bound, to choose the grid.
  auto Received = dyn_cast<BlockArgument>(Bound.get());
  auto Target = Received ? dyn_cast<omp::TargetOp>(Received.getOwner()->getParentOp()) : nullptr;
  if (!Target)
    return Bound.set(B.cast(B.getI64Type(), Bound.get()));
  unsigned First = cast<omp::BlockArgOpenMPOpInterface>(*Target).getHostEvalBlockArgsStart();
  OpOperand &Passed = Target.getHostEvalVarsMutable()[Received.getArgNumber() - First];
  B.setInsertionPoint(Target);
  Passed.set(B.cast(B.getI64Type(), Passed.get()));
  Received.setType(B.getI64Type());
}

void widenNests(ModuleOp Module) {
  for (omp::LoopNestOp Nest : all<omp::LoopNestOp>(Module)) {
    Type Counter = Nest.getIVs().front().getType();
    if (Nest.getCollapseNumLoops() < 2 || Counter.isIndex() ||
        Counter.getIntOrFloatBitWidth() >= 64 || !runsOnDevice(Nest) || isKnownToFit(Nest))
      continue;
    for (OpOperand &Bound : Nest->getOpOperands())
      widen(Nest, Bound);
    Builder B(&Nest.getRegion().front().front());
    for (BlockArgument Wide : Nest.getIVs()) {
      Wide.setType(B.getI64Type());
      Value Narrow = B.make<arith::TruncIOp>(Counter, Wide, arith::IntegerOverflowFlags::nsw);
      Wide.replaceAllUsesExcept(Narrow, Narrow.getDefiningOp());
    }
  }
}

} // namespace ferry
