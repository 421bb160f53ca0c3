// Keeps apart a region's variables that lie in one global: in a common block, or by `equivalence` or `associate`.
//
//   common /c/ a(4), b(4)
//   !$omp target map(a, b)    b(2) is c + 20, and so is a(6)  ->  addresses that are not constants
//
// flang folds such sums before it replaces each variable's address with the kernel's argument.

#include "items.h"
#include "passes.h"

using namespace mlir;

namespace ferry {

static bool isPartOfGlobal(Value Address) {
  bool IsPart = false;
  Operation *Step = Address.getDefiningOp();
  for (; isa_and_nonnull<hlfir::DeclareOp, hlfir::DesignateOp, fir::CoordinateOp, fir::ConvertOp,
                         fir::BoxAddrOp, fir::EmboxOp, fir::ReboxOp>(Step);
       Step = Step->getOperand(0).getDefiningOp())
    IsPart |= isa<hlfir::DesignateOp, fir::CoordinateOp>(Step);
  return IsPart && isa_and_nonnull<fir::AddrOfOp>(Step);
}

void hidePartsOfGlobals(ModuleOp Module) {
  for (omp::TargetOp Target : all<omp::TargetOp>(Module))
    for (Value Entry : Target.getMapVars()) {
      auto It = Entry.getDefiningOp<Item>();
      if (!fir::isa_ref_type(It.getVarPtr().getType()) || !isPartOfGlobal(It.getVarPtr()))
        continue;
      Builder B(It);
      Value Address = B.localWith(B.cast(B.getIntPtrType(), It.getVarPtr()));
      It.getVarPtrMutable().assign(B.cast(It.getVarPtr().getType(), B.load(Address)));
    }
}

} // namespace ferry
