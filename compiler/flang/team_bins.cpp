// Gives each team one copy of an array of integers that a combined construct adds up.
//
//   !$omp target teams distribute parallel do reduction(+: bins)
//   a copy on each thread's stack  ->  one in shared memory, updated atomically, then added to `bins`

#include "passes.h"
#include "reductions.h"

using namespace mlir;

namespace ferry {

// A smaller one is faster in registers.
constexpr int64_t FewestBytes = 128, MostBytes = 32 << 10;
constexpr unsigned TeamSpace = 3;

// The clause of the loop that reduces the teams' copy, if nothing else uses that.
static OpOperand *onlyUse(Value Copy) {
  SmallVector<OpOperand *> Uses, Pending(llvm::make_pointer_range(Copy.getUses()));
  while (!Pending.empty()) {
    OpOperand *Use = Pending.pop_back_val();
    Operation *User = Use->getOwner();
    auto Store = dyn_cast<fir::StoreOp>(User);
    if (Store && Store.getValue() == Use->get() && Store.getMemref().getDefiningOp<fir::AllocaOp>())
      llvm::append_range(Pending, llvm::make_pointer_range(Store.getMemref().getUses()));
    else if (isa<hlfir::DeclareOp, fir::LoadOp>(User))
      llvm::append_range(Pending, llvm::make_pointer_range(User->getUses()));
    else if (!Store)
      Uses.push_back(Use);
  }
  return Uses.size() == 1 ? Uses[0] : nullptr;
}

static Value teamMemory(Builder &B, int64_t Bytes) {
  std::string Name =
      "ferry.bins." + std::to_string(B.getModule().getBody()->getOperations().size());
  Type Block = LLVM::LLVMArrayType::get(B.getI8Type(), Bytes);
  OpBuilder AtEnd = OpBuilder::atBlockEnd(B.getModule().getBody());
  auto Global = LLVM::GlobalOp::create(AtEnd, B.Line, Block, false, LLVM::Linkage::Internal, Name,
                                       Attribute(), /*alignment=*/8, TeamSpace);
  return B.make<LLVM::AddrSpaceCastOp>(LLVM::LLVMPointerType::get(B.getContext()),
                                       B.make<LLVM::AddressOfOp>(Global));
}

static void share(omp::TeamsOp Teams, unsigned Place, int64_t &Room) {
  Value Result = Teams.getReductionVars()[Place];
  auto Kind = dyn_cast<fir::BoxType>(fir::unwrapRefType(Result.getType()));
  auto Array = Kind ? dyn_cast<fir::SequenceType>(Kind.getEleTy()) : nullptr;
  Attribute Operator = Teams.getReductionSymsAttr()[Place];
  if (!Array || Array.hasDynamicExtents() ||
      !(Array.getEleTy().isSignlessInteger(32) || Array.getEleTy().isSignlessInteger(64)) ||
      !cast<SymbolRefAttr>(Operator).getLeafReference().getValue().starts_with("add_reduction"))
    return;
  int64_t Each = Array.getEleTy().getIntOrFloatBitWidth() / 8;
  int64_t Bytes = Each * static_cast<int64_t>(Array.getConstantArraySize());
  OpOperand *Use = onlyUse(copyIn(Teams, Place));
  auto Loop = Use ? dyn_cast<omp::WsloopOp>(Use->getOwner()) : nullptr;
  if (Bytes < FewestBytes || Bytes > Room || !Loop || !isa<omp::DistributeOp>(Loop->getParentOp()))
    return;
  unsigned Inner = Use->getOperandNumber() - Loop.getReductionVars().getBeginOperandIndex();
  if (Inner >= Loop.getReductionVars().size() || Loop.getReductionSymsAttr()[Inner] != Operator ||
      !updateAtomically(copyIn(Loop, Inner)))
    return;

  Room -= Bytes;
  Builder B(Loop->getParentOp());
  Value Whole = B.load(Result), Memory = teamMemory(B, Bytes);
  SmallVector<Value> Lower, Extents;
  for (auto [Dimension, Extent] : llvm::enumerate(Array.getShape())) {
    Lower.push_back(B.dimension(Whole, Dimension).getLowerBound());
    Extents.push_back(B.index(Extent));
  }
  Value Copy = B.make<fir::EmboxOp>(Kind, B.cast(B.getRefType(Array), Memory),
                                    B.genShape(B.Line, Lower, Extents));
  copyIn(Loop, Inner).replaceAllUsesWith(B.localWith(Copy));
  copyIn(Teams, Place).replaceAllUsesWith(Result);
  B.call("__ferry_clear_bins", {}, {Memory, B.index(Bytes)});
  B.setInsertionPointAfter(Loop->getParentOp());
  Value First = B.cast(Memory.getType(), B.make<fir::BoxAddrOp>(Whole));
  B.call("__ferry_add_bins", {}, {First, Memory, B.index(Bytes), B.index(Each)});
  dropReduction(Loop, Inner);
  dropReduction(Teams, Place);
}

void shareBins(ModuleOp Module) {
  // `ferry fc --no-tuning` sets it.
  if (std::getenv("FERRY_INTERNAL_UNTUNED"))
    return;
  for (omp::TeamsOp Teams : all<omp::TeamsOp>(Module)) {
    int64_t Room = MostBytes;
    for (unsigned Place = Teams.getReductionVars().size(); Place-- && runsOnDevice(Teams);)
      share(Teams, Place, Room);
  }
}

} // namespace ferry
