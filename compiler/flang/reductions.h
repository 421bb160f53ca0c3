// What it takes to do a reduction of an array without its clause.

#pragma once

#include "code.h"

namespace ferry {

// Marks an operation whose result is used for no element.
constexpr llvm::StringLiteral ReadsOnlyShape = "ferry.reads_only_shape";

// Makes each `a(i) = f(a(i))` on the array atomic. If it has any other use, does nothing and says so.
bool updateAtomically(mlir::Value Array);

// How a construct's region knows the variable at that place in its clauses.
inline mlir::BlockArgument copyIn(mlir::Operation *Construct, unsigned Place) {
  return mlir::cast<mlir::omp::BlockArgOpenMPOpInterface>(Construct).getReductionBlockArgs()[Place];
}

template <class Op> void dropReduction(Op Construct, unsigned Place) {
  Construct.getRegion().eraseArgument(copyIn(Construct, Place).getArgNumber());
  Construct.getReductionVarsMutable().erase(Place);
  llvm::SmallVector<mlir::Attribute> Recipes(Construct.getReductionSymsAttr().getValue());
  llvm::SmallVector<bool> ByReference(*Construct.getReductionByref());
  Recipes.erase(Recipes.begin() + Place);
  ByReference.erase(ByReference.begin() + Place);
  Construct.setReductionSymsAttr(mlir::ArrayAttr::get(Construct.getContext(), Recipes));
  Construct.setReductionByref(ByReference);
  if (Recipes.empty()) {
    Construct.removeReductionSymsAttr();
    Construct.removeReductionByrefAttr();
  }
}

} // namespace ferry
