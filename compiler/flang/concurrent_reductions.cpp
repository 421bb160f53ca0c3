// Brings back the result of `do concurrent` with `reduce`, when flang makes a region of the loop.
//
//   do concurrent (i = 1:n) reduce(+: s)    firstprivate(s)  ->  map(tofrom: s)

#include "items.h"
#include "passes.h"

using namespace mlir;

namespace ferry {

void mapConcurrentReductions(ModuleOp Module) {
  for (omp::TeamsOp Teams : all<omp::TeamsOp>(Module))
    for (Value Result : Teams.getReductionVars()) {
      auto Declaration = Result.getDefiningOp<hlfir::DeclareOp>();
      auto Received = Declaration ? dyn_cast<BlockArgument>(Declaration.getMemref()) : nullptr;
      auto Target = dyn_cast<omp::TargetOp>(Teams->getParentOp());
      // Only these items have the variable's mangled name. A `teams` of the program's own is right.
      if (!Received || !Target ||
          !llvm::is_contained(cast<omp::BlockArgOpenMPOpInterface>(*Target).getMapBlockArgs(),
                              Received))
        continue;
      Item It = itemOf(Target, Received);
      if (It.getName() != Declaration.getUniqName().getValue())
        continue;
      It.setMapCaptureType(omp::VariableCaptureKind::ByRef);
      It.setMapType(Flags::implicit | Flags::to | Flags::from);
    }
}

} // namespace ferry
