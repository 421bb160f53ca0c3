// What a region does with a variable that it receives.

#pragma once

#include "items.h"

namespace ferry {

// The recipe by which a construct makes its own copy of this operand, if it does.
mlir::omp::PrivateClauseOp privatiserOf(mlir::OpOperand &);

// Whether the region can do with a descriptor of its own for the item.
bool canFlatten(Item, mlir::Value Received);

// Whether it only lends its shape to `private` copies.
bool isOnlyMould(mlir::Value Received);

} // namespace ferry
