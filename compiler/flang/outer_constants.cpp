// Gives a region its own copies of the constants that flang leaves outside it.
//
//   real, parameter :: w(3) = ...
//   !$omp target              x = w(i)    the procedure's `w`, which is not valid there  ->  the device's
//   !$omp target map(/c/)                 the same for the extents of the block's arrays

#include "code.h"
#include "mlir/Transforms/RegionUtils.h"
#include "passes.h"

using namespace mlir;

namespace ferry {

static bool isConstant(Value It) {
  Operation *Source = It.getDefiningOp();
  if (auto Variable = dyn_cast_or_null<fir::FortranVariableOpInterface>(Source))
    return Variable.isParameter();
  return isa_and_nonnull<arith::ConstantOp>(Source);
}

static Value copy(OpBuilder &B, Value It, IRMapping &Copies) {
  if (!Copies.contains(It)) {
    for (Value Operand : It.getDefiningOp()->getOperands())
      copy(B, Operand, Copies);
    B.clone(*It.getDefiningOp(), Copies);
  }
  return Copies.lookup(It);
}

void copyConstantsIntoRegions(ModuleOp Module) {
  for (omp::TargetOp Target : all<omp::TargetOp>(Module)) {
    SetVector<Value> Outer;
    getUsedValuesDefinedAbove(Target.getRegion(), Outer);
    OpBuilder B(Target.getRegion());
    IRMapping Copies;
    for (Value It : llvm::make_filter_range(Outer, isConstant))
      replaceAllUsesInRegionWith(It, copy(B, It, Copies), Target.getRegion());
  }
}

} // namespace ferry
