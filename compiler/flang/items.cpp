#include "items.h"

using namespace mlir;

namespace ferry {

SmallVector<Operation *> constructs(ModuleOp Module) {
  SmallVector<Operation *> Found;
  Module.walk([&](Operation *Op) {
    if (isa<omp::TargetOp, omp::TargetDataOp, omp::TargetEnterDataOp, omp::TargetExitDataOp,
            omp::TargetUpdateOp>(Op))
      Found.push_back(Op);
  });
  return Found;
}

SmallVector<Item> itemsOf(Operation *Construct) {
  SmallVector<Item> Found;
  for (Value Entry : cast<omp::MapClauseOwningOpInterface>(Construct).getMapVars()) {
    auto Whole = Entry.getDefiningOp<Item>();
    Found.push_back(Whole);
    for (Value Member : Whole.getMembers())
      Found.push_back(Member.getDefiningOp<Item>());
  }
  return Found;
}

static unsigned firstArgument(omp::TargetOp Target) {
  return cast<omp::BlockArgOpenMPOpInterface>(*Target).getMapBlockArgsStart();
}

Item itemOf(omp::TargetOp Target, BlockArgument Argument) {
  return Target.getMapVars()[Argument.getArgNumber() - firstArgument(Target)].getDefiningOp<Item>();
}

bool has(Item It, Flags Any) { return omp::bitEnumContainsAny(It.getMapType(), Any); }

bool isSection(Item It) { return It.getName().value_or("").ends_with(")"); }

omp::MapBoundsOp boundsOf(Item It, unsigned Dimension) {
  return It.getBounds()[Dimension].getDefiningOp<omp::MapBoundsOp>();
}

Value descriptorOf(Item It) {
  if (auto Address = It.getVarPtr().getDefiningOp<fir::BoxAddrOp>())
    return isa<fir::BaseBoxType>(Address.getVal().getType()) ? Address.getVal() : Value();
  return fir::isBoxAddress(It.getVarPtr().getType()) ? It.getVarPtr() : Value();
}

static bool mayBeStrided(Value Descriptor) {
  if (Descriptor.getDefiningOp<fir::EmboxOp>() || fir::isAllocatableType(Descriptor.getType()))
    return false;
  // For a clause's copy, and for `do concurrent`, flang stores the descriptor in a local.
  if (Descriptor.getDefiningOp<fir::AllocaOp>())
    return llvm::any_of(Descriptor.getUsers(), [](Operation *User) {
      return isa<fir::StoreOp>(User) && mayBeStrided(User->getOperand(0));
    });
  auto Declaration = Descriptor.getDefiningOp<hlfir::DeclareOp>();
  return !Declaration || !hlfir::Entity(Declaration.getBase()).isSimplyContiguous();
}

bool mayBeStrided(Item It) {
  Value Descriptor = descriptorOf(It);
  return Descriptor && fir::getBoxRank(fir::unwrapRefType(Descriptor.getType())) > 0 &&
         mayBeStrided(Descriptor);
}

void boundWhole(Builder &B, Item It, Value Box) {
  for (unsigned Dimension = It.getBounds().size(); Dimension < fir::getBoxRank(Box.getType());) {
    Value Extent = B.dimension(Box, Dimension++).getExtent();
    Value Last = B.fold<arith::SubIOp>(Extent, B.index(1));
    It.getBoundsMutable().append(makeBounds(B, B.index(0), Last, Extent));
  }
}

// Other procedures reach such a variable through the device's own descriptor.
static bool isOnDevice(Value Descriptor) {
  while (auto Declaration = Descriptor.getDefiningOp<hlfir::DeclareOp>())
    Descriptor = Declaration.getMemref();
  auto Address = Descriptor.getDefiningOp<fir::AddrOfOp>();
  if (!Address)
    return false;
  auto Module = Address->getParentOfType<ModuleOp>();
  return Module.lookupSymbol(Address.getSymbol())->hasAttr("omp.declare_target");
}

bool canFlatten(Item It, Value Received) {
  Value Descriptor = descriptorOf(It);
  if (!Descriptor || !It.getMembers().empty() || isOnDevice(Descriptor) ||
      has(It, Flags::is_device_ptr) || Received.getType() != Descriptor.getType())
    return false;
  auto Kind = dyn_cast<fir::BoxType>(fir::unwrapRefType(Descriptor.getType()));
  if (!Kind || Kind.isAssumedRank())
    return false;
  Type Element = fir::getFortranElementType(Kind);
  // flang adds items for the components of a scalar.
  bool HasMore = fir::getBoxRank(Kind) == 0 && hasDescriptors(Element);
  return !HasMore && !fir::hasDynamicSize(Element) && !isa<NoneType>(Element);
}

static Value describeExplicitShape(Builder &B, Value Address) {
  auto Array = dyn_cast<fir::SequenceType>(fir::unwrapRefType(Address.getType()));
  if (!Array || fir::hasDynamicSize(Array.getEleTy()))
    return {};
  Value Shape;
  if (!Array.hasDynamicExtents()) {
    auto Extents = llvm::map_to_vector(Array.getShape(), [&](int64_t It) { return B.index(It); });
    Shape = B.genShape(B.Line, Extents);
  } else if (auto Declaration = Address.getDefiningOp<hlfir::DeclareOp>()) {
    Shape = Declaration.getShape();
  }
  return Shape ? B.make<fir::EmboxOp>(fir::BoxType::get(Array), Address, Shape) : Value();
}

Value describe(Builder &B, Item It) {
  Value Descriptor = descriptorOf(It);
  if (!Descriptor)
    return describeExplicitShape(B, It.getVarPtr());
  auto Kind = cast<fir::BaseBoxType>(fir::unwrapRefType(Descriptor.getType()));
  if (Kind.isAssumedRank())
    return {};
  auto Read = [&] { return B.loadIfRef(B.Line, Descriptor); };
  if (!isOptional(Descriptor))
    return Read();
  return B.genIfOp(B.Line, {Kind}, B.make<fir::IsPresentOp>(B.getI1Type(), Descriptor), true)
      .genThen([&] { B.make<fir::ResultOp>(Read()); })
      .genElse(
          [&] { B.make<fir::ResultOp>(fir::factory::createUnallocatedBox(B, B.Line, Kind, {})); })
      .getResults()[0];
}

Value makeBounds(Builder &B, Value First, Value Last, Value Extent) {
  Value One = B.index(1);
  return B.make<omp::MapBoundsOp>(B.getType<omp::MapBoundsType>(), First, Last, Extent, One, false,
                                  One);
}

void mapUnlessNamed(Item It) {
  if (!has(It, Flags::implicit) || It.getMapCaptureType() != omp::VariableCaptureKind::ByCopy)
    return;
  It.setMapCaptureType(omp::VariableCaptureKind::ByRef);
  It.setMapType(Flags::implicit | Flags::to | Flags::from);
}

constexpr StringLiteral EmptyMark = "ferry.empty";

bool isEmpty(Item It) { return It->hasAttr(EmptyMark); }

void makeEmpty(Item It) {
  Builder B(It);
  It->setAttr(EmptyMark, B.getUnitAttr());
  if (It.getBounds().empty())
    return It.setVarType(fir::SequenceType::get({0}, B.getI8Type()));
  omp::MapBoundsOp Old = boundsOf(It, 0);
  Value Last = B.fold<arith::SubIOp>(Old.getLowerBound(), B.index(1));
  It.getBoundsMutable()[0].set(makeBounds(B, Old.getLowerBound(), Last, Old.getExtent()));
}

Item makeItem(Builder &B, Value Address, Type Element, Flags Kind, ValueRange Bounds) {
  return B.make<Item>(Address.getType(), Address, TypeAttr::get(Element),
                      B.getAttr<omp::ClauseMapFlagsAttr>(Kind),
                      B.getAttr<omp::VariableCaptureKindAttr>(omp::VariableCaptureKind::ByRef),
                      Value(), ValueRange(), ArrayAttr(), Bounds, FlatSymbolRefAttr(),
                      B.getStringAttr(""), B.getBoolAttr(false));
}

BlockArgument append(Operation *Construct, Item It) {
  auto Owner = cast<omp::MapClauseOwningOpInterface>(Construct);
  unsigned Count = Owner.getMapVars().size();
  Owner.getMapVarsMutable().append(It.getResult());
  auto Target = dyn_cast<omp::TargetOp>(Construct);
  if (!Target)
    return {};
  return Target.getRegion().insertArgument(firstArgument(Target) + Count, It.getType(),
                                           It.getLoc());
}

BlockArgument appendLiteral(Operation *Construct, Value Number, Flags More) {
  Builder B(Construct);
  // MLIR wants a direction for each item of an update.
  Flags Kind = isa<omp::TargetUpdateOp>(Construct) ? Flags::to : Flags::implicit;
  Item It = makeItem(B, B.localWith(Number), Number.getType(), Kind | More);
  It.setMapCaptureType(omp::VariableCaptureKind::ByCopy);
  return append(Construct, It);
}

void remove(omp::TargetOp Target, BlockArgument Unused) {
  int64_t Place = Unused.getArgNumber() - firstArgument(Target);
  Item It = itemOf(Target, Unused);
  Target.getRegion().eraseArgument(Unused.getArgNumber());
  Target.getMapVarsMutable().erase(Place);
  if (auto Places = Target.getPrivateMaps())
    Target.setPrivateMaps(
        llvm::map_to_vector(*Places, [&](int64_t Other) { return Other - (Other > Place); }));
  if (It->use_empty())
    It.erase();
}

// `libomptarget/abi/shaped.rs` reads this, and has the layout.
StridedItem appendStrided(Operation *Construct, Item Old, Value Box) {
  // The construct may be in a task, which runs when the descriptor has gone.
  Builder B(Old);
  unsigned Rank = Old.getBounds().size();
  Value Size = B.make<fir::BoxEleSizeOp>(B.getIndexType(), Box), Offset = B.index(0);
  Value Head = B.fold<arith::AddIOp>(B.fold<arith::MulIOp>(Size, B.index(16)), B.index(Rank));
  appendLiteral(Construct, Head, Flags::priv);

  StridedItem Added;
  for (unsigned Dimension = 0; Dimension < Rank; ++Dimension) {
    omp::MapBoundsOp Bounds = boundsOf(Old, Dimension);
    Value First = Bounds.getLowerBound(), Stride = B.dimension(Box, Dimension).getByteStride();
    Value End = B.fold<arith::AddIOp>(Bounds.getUpperBound(), B.index(1));
    Added.Counts.push_back(appendLiteral(Construct, B.fold<arith::SubIOp>(End, First)));
    Added.Strides.push_back(appendLiteral(Construct, Stride));
    Offset = B.fold<arith::AddIOp>(Offset, B.fold<arith::MulIOp>(First, Stride));
  }

  Type Bytes = B.getRefType(B.getVarLenSeqTy(B.getI8Type()));
  Value Base = B.make<fir::ConvertOp>(Bytes, B.make<fir::BoxAddrOp>(Box));
  Item New =
      makeItem(B, Base, B.getI8Type(), Old.getMapType(), makeBounds(B, Offset, Offset, B.index(1)));
  New.setNameAttr(Old.getNameAttr());
  New.setMapperIdAttr(Old.getMapperIdAttr());
  Added.Base = append(Construct, New);
  return Added;
}

} // namespace ferry
