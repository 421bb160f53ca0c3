// The list items of constructs that map data, before flang adds their descriptors.

#pragma once

#include "code.h"

namespace ferry {

using Item = mlir::omp::MapInfoOp;
using Flags = mlir::omp::ClauseMapFlags;

// Those that map data or update it.
llvm::SmallVector<mlir::Operation *> constructs(mlir::ModuleOp);

// With the components that it lists of each.
llvm::SmallVector<Item> itemsOf(mlir::Operation *Construct);

Item itemOf(mlir::omp::TargetOp, mlir::BlockArgument);
bool has(Item, Flags);
bool isSection(Item);
bool mayBeStrided(Item);
mlir::omp::MapBoundsOp boundsOf(Item, unsigned Dimension);

// The descriptor, or its address, if the program has one for the item.
mlir::Value descriptorOf(Item);

// Whether the region can do with a descriptor of its own for the item. The host and each device must
// agree, so this does not look into the region, which differs between them.
bool canFlatten(Item, mlir::Value Received);

// Describes the whole variable, as empty if it is absent. Null if its shape is not known.
mlir::Value describe(Builder &, Item);

// flang leaves the bounds out of some items. `Box` is what `describe` gave.
void boundWhole(Builder &, Item, mlir::Value Box);

// For a scalar that flang would pass by value.
void mapUnlessNamed(Item);

// Makes it map no bytes. It still leads to its data, if another item maps that.
void makeEmpty(Item);
bool isEmpty(Item);

Item makeItem(Builder &, mlir::Value Address, mlir::Type, Flags, mlir::ValueRange Bounds = {});
mlir::Value makeBounds(Builder &, mlir::Value First, mlir::Value Last, mlir::Value Extent);

// In a `target` region these give the argument by which it receives the item.
mlir::BlockArgument append(mlir::Operation *Construct, Item);
mlir::BlockArgument appendLiteral(mlir::Operation *Construct, mlir::Value, Flags More = {});

void remove(mlir::omp::TargetOp, mlir::BlockArgument Unused);

// How the host runtime takes an array whose elements may have gaps between them.
struct StridedItem {
  mlir::BlockArgument Base;
  llvm::SmallVector<mlir::BlockArgument> Counts, Strides;
};

StridedItem appendStrided(mlir::Operation *Construct, Item, mlir::Value Box);

} // namespace ferry
