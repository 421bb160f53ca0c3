#pragma once

#include "code.h"

namespace ferry {

// Marks an operation whose result is used for no element.
constexpr llvm::StringLiteral ReadsOnlyShape = "ferry.reads_only_shape";

// Makes each `a(i) = f(a(i))` on the array atomic. If it has any other use, does nothing and says so.
bool updateAtomically(mlir::Value Array);

} // namespace ferry
