// Finds the operations that values are worked out from.

#pragma once

#include "mlir/IR/Operation.h"
#include "llvm/ADT/SmallPtrSet.h"

namespace ferry {

inline llvm::SmallPtrSet<mlir::Operation *, 16> sourcesOf(mlir::ValueRange Values) {
  llvm::SmallPtrSet<mlir::Operation *, 16> Sources;
  llvm::SmallVector<mlir::Value> Pending(Values);
  while (!Pending.empty())
    if (mlir::Operation *Source = Pending.pop_back_val().getDefiningOp();
        Source && !Sources.contains(Source))
      Source->walk([&](mlir::Operation *It) {
        Sources.insert(It);
        llvm::append_range(Pending, It->getOperands());
      });
  return Sources;
}

} // namespace ferry
