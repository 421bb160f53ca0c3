// Passes a region its arrays' bounds as arguments, in place of their descriptors.
//
//   real, allocatable :: a(:)    map(always, to: a's descriptor)      map(a's data), lower bound, extent
//   !$omp target                 map(a's data)                   ->   kernel: makes the descriptor
//
// A launch then copies nothing, and the kernel reads no bounds from memory.

#include "items.h"
#include "passes.h"

using namespace mlir;

namespace ferry {

static BlockArgument appendContiguous(omp::TargetOp Target, Item Old, Value Box) {
  Builder B(Old);
  Type Data = fir::dyn_cast_ptrOrBoxEleTy(Box.getType());
  ValueRange Bounds = Old.getBounds();
  // flang takes a plain `box_addr` for the descriptor, and a fixed shape for all of the type.
  Type Element = fir::unwrapSequenceType(Data);
  Type Open = Bounds.empty() ? Element : B.getVarLenSeqTy(Element, Bounds.size());
  Value Base = B.make<fir::ConvertOp>(B.getRefType(Open), B.make<fir::BoxAddrOp>(Box));
  Item New = makeItem(B, Base, Element, Old.getMapType(), Bounds);
  New.setNameAttr(Old.getNameAttr());
  New.setMapperIdAttr(Old.getMapperIdAttr());
  return append(Target, New);
}

// FIR has no operation for it. LLVM's store makes no claim of what it may overlap.
static void setStride(Builder &B, Value Descriptor, unsigned Dimension, Value Bytes) {
  constexpr int HeadWords = 3, WordsEach = 3, StrideAt = 2;
  Type Word = B.getI64Type(), Pointer = LLVM::LLVMPointerType::get(B.getContext());
  LLVM::GEPArg Place = HeadWords + WordsEach * static_cast<int>(Dimension) + StrideAt;
  Value Field = B.make<LLVM::GEPOp>(Pointer, Word, B.cast(Pointer, Descriptor), ArrayRef(Place));
  B.make<LLVM::StoreOp>(B.cast(Word, Bytes), Field);
}

static void flatten(omp::TargetOp Target, BlockArgument Received) {
  Item Old = itemOf(Target, Received);
  Builder Host(Old), Device(&Target.getRegion().front().front());
  Value Descriptor = descriptorOf(Old), Box = describe(Host, Old);
  auto Pass = [&](Value Number) { return Device.load(appendLiteral(Target, Number)); };

  boundWhole(Host, Old, Box);
  StridedItem Passed;
  if (mayBeStrided(Old))
    Passed = appendStrided(Target, Old, Box);
  else
    Passed.Base = appendContiguous(Target, Old, Box);

  // The region gives a dummy argument its own lower bounds.
  auto Kind = cast<fir::BoxType>(Box.getType());
  bool IsAddress = fir::isBoxAddress(Descriptor.getType());
  SmallVector<Value> Lower, Extents;
  for (unsigned Dimension = 0; Dimension < fir::getBoxRank(Kind); ++Dimension) {
    fir::BoxDimsOp Bounds = Host.dimension(Box, Dimension);
    // The host may have made the item empty, where a device has not.
    bool IsKnown = Dimension > 0 && !Passed.Counts.empty() && !isSection(Old);
    Extents.push_back(IsKnown ? Device.load(Passed.Counts[Dimension]) : Pass(Bounds.getExtent()));
    Lower.push_back(IsAddress ? Pass(Bounds.getLowerBound()) : Device.index(1));
  }
  Value Shape = Extents.empty() ? Value() : Device.genShape(Device.Line, Lower, Extents);
  Value Base = Device.cast(Kind.getBaseAddressType(), Passed.Base);
  Value Made = Device.localWith(Device.make<fir::EmboxOp>(Kind, Base, Shape));
  for (auto [Dimension, Stride] : llvm::enumerate(Passed.Strides))
    setStride(Device, Made, Dimension, Device.load(Stride));
  if (!IsAddress)
    Made = Device.load(Made);
  if (isOptional(Descriptor))
    Made = absentUnless(Device, Pass(presence(Host, Descriptor)), Made);
  Received.replaceAllUsesWith(Made);
  remove(Target, Received);
}

void flattenDescriptors(ModuleOp Module) {
  for (omp::TargetOp Target : all<omp::TargetOp>(Module)) {
    auto Arguments = cast<omp::BlockArgOpenMPOpInterface>(*Target).getMapBlockArgs();
    SmallVector<BlockArgument> Chosen;
    for (auto [Place, Received] : llvm::enumerate(Arguments))
      if (!llvm::is_contained(Target.getPrivateMaps().value_or(ArrayRef<int64_t>()), Place) &&
          canFlatten(itemOf(Target, Received), Received))
        Chosen.push_back(Received);
    for (BlockArgument Received : Chosen)
      flatten(Target, Received);
  }
}

} // namespace ferry
