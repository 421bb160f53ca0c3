// Keeps a region from mapping what no clause names, if it has no use for the host's data.
//
//   !$omp target teams distribute parallel do private(t)    map(tofrom: t)  ->  nothing moves
//   !$omp target data use_device_addr(a)
//   !$omp target                                            map(tofrom: a)  ->  has_device_addr(a)
//
// flang maps `t` because the threads' copies take their shape from it.

#include "items.h"
#include "passes.h"
#include "sources.h"

using namespace mlir;

namespace ferry {

namespace {

struct Uses {
  bool IsMould = false, IsOther = false;
};

} // namespace

static void classify(Value Variable, Uses &Found) {
  for (OpOperand &Use : Variable.getUses()) {
    Operation *User = Use.getOwner();
    auto Store = dyn_cast<fir::StoreOp>(User);
    if (isa<hlfir::DeclareOp, fir::EmboxOp, fir::ReboxOp, fir::ConvertOp>(User)) {
      for (Value View : User->getResults())
        classify(View, Found);
    } else if (Store && isa<fir::BaseBoxType>(Store.getValue().getType()) &&
               Store.getMemref().getDefiningOp<fir::AllocaOp>()) {
      if (Store.getMemref() != Variable)
        classify(Store.getMemref(), Found);
    } else {
      omp::PrivateClauseOp Recipe = privatiserOf(Use);
      bool IsMould = Recipe && Recipe.getDataSharingType() == omp::DataSharingClauseType::Private;
      (IsMould ? Found.IsMould : Found.IsOther) = true;
    }
  }
}

static bool isDeviceAddress(Value Variable) {
  while (auto Declaration = Variable.getDefiningOp<hlfir::DeclareOp>())
    Variable = Declaration.getMemref();
  auto Received = dyn_cast<BlockArgument>(Variable);
  return Received && isa<omp::TargetDataOp>(Received.getOwner()->getParentOp());
}

void dropNeedlessMaps(ModuleOp Module) {
  for (omp::TargetOp Target : all<omp::TargetOp>(Module)) {
    // The host works out a loop's bounds outside the region, but a device inside it.
    auto InBounds = sourcesOf(Target.getHostEvalVars());
    for (BlockArgument Received : cast<omp::BlockArgOpenMPOpInterface>(*Target).getMapBlockArgs()) {
      Item It = itemOf(Target, Received);
      Value Descriptor = descriptorOf(It), Variable = Descriptor ? Descriptor : It.getVarPtr();
      if (It.getMapCaptureType() != omp::VariableCaptureKind::ByRef || !has(It, Flags::implicit) ||
          (Descriptor && It.getBounds().empty()))
        continue;
      Uses Found;
      classify(Received, Found);
      bool IsOnlyMould = Found.IsMould && !Found.IsOther &&
                         !InBounds.contains(Variable.getDefiningOp()) &&
                         !hasDescriptors(fir::getFortranElementType(Received.getType()));
      if (IsOnlyMould || isDeviceAddress(Variable))
        makeEmpty(It);
    }
  }
}

} // namespace ferry
