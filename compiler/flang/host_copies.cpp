// Keeps a region that runs on the host from writing the original of a private variable.
//
//   !$omp target firstprivate(a) if(large)    region(a)  ->  copy = a; region(copy); free(copy)
//
// The host runtime makes such a variable's copy, but only for a device. And flang passes a scalar by value
// only to a launch, where host/fortran_values.rs finds it.

#include "items.h"
#include "passes.h"

using namespace mlir;

namespace ferry {

static bool mayBeWritten(Value Variable) {
  return llvm::any_of(Variable.getUses(), [&](OpOperand &Use) {
    Operation *User = Use.getOwner();
    auto IsBox = [](Value It) { return isa<fir::BaseBoxType>(It.getType()); };
    if (isa<hlfir::DeclareOp, hlfir::DesignateOp, fir::ConvertOp, fir::EmboxOp, fir::ReboxOp,
            fir::BoxAddrOp>(User) ||
        (isa<fir::LoadOp>(User) && IsBox(User->getResult(0))))
      return llvm::any_of(User->getResults(), mayBeWritten);
    if (auto Store = dyn_cast<fir::StoreOp>(User); Store && IsBox(Store.getValue()))
      return Store.getValue() == Variable &&
             (!Store.getMemref().getDefiningOp<fir::AllocaOp>() || mayBeWritten(Store.getMemref()));
    return !isa<fir::LoadOp, fir::BoxDimsOp>(User) && !privatiserOf(Use) &&
           !(isa<hlfir::AssignOp>(User) && Use.getOperandNumber() == 0);
  });
}

static void copy(omp::TargetOp Target, Item It) {
  Builder B(It);
  Value Original = It.getVarPtr(), IsThere = B.genIsNotNullAddr(B.Line, Original);
  auto Array = dyn_cast<fir::SequenceType>(It.getVarType());
  const bool IsWhole = Array && It.getBounds().empty();
  Value Count = B.index(IsWhole ? static_cast<int64_t>(Array.getConstantArraySize()) : 1);
  for (unsigned Dimension = 0; Dimension < It.getBounds().size(); ++Dimension)
    Count =
        B.fold<arith::MulIOp>(Count, B.cast(B.getIndexType(), boundsOf(It, Dimension).getExtent()));
  Count = B.make<arith::SelectOp>(IsThere, Count, B.index(0));

  Type Elements = B.getVarLenSeqTy(fir::unwrapSequenceType(It.getVarType()));
  Value Copy = B.make<fir::AllocMemOp>(Elements, ValueRange(), Count);
  auto Describe = [&](Value Address) -> Value {
    return B.make<fir::EmboxOp>(fir::BoxType::get(Elements),
                                B.cast(B.getRefType(Elements), Address), B.genShape(B.Line, Count));
  };
  if (has(It, Flags::to))
    B.make<hlfir::AssignOp>(Describe(Original), Describe(Copy));
  It.getVarPtrMutable().assign(
      B.make<arith::SelectOp>(IsThere, B.cast(Original.getType(), Copy), Original));
  B.setInsertionPointAfter(Target);
  B.make<fir::FreeMemOp>(Copy);
}

void copyPrivatesOnHost(ModuleOp Module) {
  if (cast<omp::OffloadModuleInterface>(*Module).getIsTargetDevice())
    return;
  for (omp::TargetOp Target : all<omp::TargetOp>(Module))
    for (BlockArgument Received : cast<omp::BlockArgOpenMPOpInterface>(*Target).getMapBlockArgs()) {
      Item It = itemOf(Target, Received);
      const bool IsByValue = It.getMapCaptureType() == omp::VariableCaptureKind::ByCopy;
      if (IsByValue && Target.getIfExpr() && fir::isa_trivial(It.getVarType()) &&
          mayBeWritten(Received)) {
        Builder B(It);
        It.getVarPtrMutable().assign(B.localWith(B.load(It.getVarPtr())));
      } else if (!IsByValue && has(It, Flags::priv) && mayBeWritten(Received)) {
        copy(Target, It);
      }
    }
}

} // namespace ferry
