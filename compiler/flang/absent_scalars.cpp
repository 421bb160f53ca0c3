// Keeps an absent `optional` scalar absent in a region that takes it by value.
//
//   real, optional :: w    kernel(*w)  ->  kernel(present(w) ? *w : 0, present(w))
//   !$omp target

#include "items.h"
#include "passes.h"

using namespace mlir;

namespace ferry {

void keepScalarsAbsent(ModuleOp Module) {
  for (omp::TargetOp Target : all<omp::TargetOp>(Module)) {
    auto Arguments = cast<omp::BlockArgOpenMPOpInterface>(*Target).getMapBlockArgs();
    for (BlockArgument Received : llvm::to_vector(Arguments)) {
      Item It = itemOf(Target, Received);
      Value Variable = It.getVarPtr();
      if (It.getMapCaptureType() != omp::VariableCaptureKind::ByCopy || !isOptional(Variable))
        continue;
      Builder Host(It), Device(&Target.getRegion().front().front());
      Value IsPresent = presence(Host, Variable);
      Value Spare = Host.localWith(Host.make<fir::ZeroOp>(It.getVarType()));
      It.getVarPtrMutable().set(
          Host.make<arith::SelectOp>(Host.cast(Host.getI1Type(), IsPresent), Variable, Spare));
      Value Seen = absentUnless(Device, Device.load(appendLiteral(Target, IsPresent)), Received);
      Received.replaceAllUsesExcept(Seen, Seen.getDefiningOp());
    }
  }
}

} // namespace ferry
