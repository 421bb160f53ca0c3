// Keeps a `private` variable of a combined construct from being mapped.
//
//   !$omp target teams distribute parallel do private(t)    map(tofrom: t)  ->  nothing moves
//
// flang maps it, because the threads' copies take their shape from it.

#include "passes.h"
#include "uses.h"

using namespace mlir;

namespace ferry {

void dropUnreadMaps(ModuleOp Module) {
  for (omp::TargetOp Target : all<omp::TargetOp>(Module))
    for (BlockArgument Received : cast<omp::BlockArgOpenMPOpInterface>(*Target).getMapBlockArgs()) {
      Item It = itemOf(Target, Received);
      bool IsMapped = It.getMapCaptureType() == omp::VariableCaptureKind::ByRef;
      bool CanBeEmpty = !It.getBounds().empty() || !descriptorOf(It);
      if (IsMapped && CanBeEmpty && has(It, Flags::implicit) && !Received.use_empty() &&
          !hasDescriptors(fir::getFortranElementType(Received.getType())) && isOnlyMould(Received))
        makeEmpty(It);
    }
}

} // namespace ferry
