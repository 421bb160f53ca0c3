// Reduces an array whose size is not a constant, for which a GPU's runtime has no room.
//
//   !$omp ... reduction(+: h)    h(k) = h(k) + x  ->  the same, atomically, with no copy
//                                h = h + v        ->  copy = 0; copy = copy + v; atomic h(i) += copy(i)
//
// In a loop each iteration has such a copy, since it works on all of the array anyway.

#include "passes.h"
#include "reductions.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace ferry {

// Gives what the region yields.
static Value writeOut(Builder &B, Region &Recipe, ValueRange Arguments) {
  if (Recipe.empty())
    return {};
  IRMapping Copies;
  Copies.map(Recipe.getArguments(), Arguments);
  for (Operation &Op : Recipe.front().without_terminator())
    B.clone(Op, Copies);
  Operation *End = Recipe.front().getTerminator();
  return End->getNumOperands() ? Copies.lookup(End->getOperand(0)) : Value();
}

static void useCopy(Region &Body, Value Received, Value Shared, omp::DeclareReductionOp Recipe) {
  Builder B(&Body.front().front());
  auto Mould = B.make<fir::ConvertOp>(Shared.getType(), Shared);
  Mould->setAttr(ReadsOnlyShape, B.getUnitAttr());
  Value Place = B.createTemporary(B.Line, fir::unwrapRefType(Shared.getType()));
  Value Copy = writeOut(B, Recipe.getInitializerRegion(), {Mould, Place});
  Received.replaceAllUsesWith(Copy);
  for (Block &It : Body) {
    if (It.getNumSuccessors() != 0 || !isa<omp::TerminatorOp, omp::YieldOp>(It.getTerminator()))
      continue;
    B.setInsertionPoint(It.getTerminator());
    Value Result = B.make<fir::ConvertOp>(Shared.getType(), Shared);
    writeOut(B, Recipe.getReductionRegion(), {Result, Copy});
    if (!updateAtomically(Result))
      refuse(B.Line, "a GPU cannot apply this reduction to an array whose size is not a constant",
             "Reduce an array of fixed size.");
    writeOut(B, Recipe.getCleanupRegion(), Copy);
  }
}

template <class Op> static void reduce(ModuleOp Module, Op Construct) {
  for (unsigned Place = Construct.getReductionVars().size(); Place--;) {
    Value Shared = Construct.getReductionVars()[Place];
    Type Data = fir::unwrapPassByRefType(fir::unwrapRefType(Shared.getType()));
    if (!isa<fir::SequenceType>(Data) || !fir::hasDynamicSize(Data) || !runsOnDevice(Construct))
      continue;
    if constexpr (std::is_same_v<Op, omp::SectionsOp>)
      refuse(Construct.getLoc(), "`sections` cannot reduce an array whose size is not a constant",
             "Put the clause on the `parallel` around it.");
    BlockArgument Received = copyIn(Construct, Place);
    // A GPU runs the iterations of `simd` one after another.
    if (std::is_same_v<Op, omp::SimdOp> || updateAtomically(Received)) {
      Received.replaceAllUsesWith(Shared);
    } else {
      auto Loop = dyn_cast<omp::LoopWrapperInterface>(*Construct);
      auto Name = cast<SymbolRefAttr>(Construct.getReductionSymsAttr()[Place]);
      useCopy(Loop ? Loop.getWrappedLoop()->getRegion(0) : Construct.getRegion(), Received, Shared,
              Module.lookupSymbol<omp::DeclareReductionOp>(Name));
    }
    dropReduction(Construct, Place);
  }
}

void reduceOpenArrays(ModuleOp Module) {
  for (Operation *Op : all<omp::BlockArgOpenMPOpInterface>(Module))
    llvm::TypeSwitch<Operation *>(Op)
        .Case<omp::SimdOp, omp::WsloopOp, omp::SectionsOp, omp::ParallelOp, omp::TeamsOp>(
            [&](auto Construct) { reduce(Module, Construct); });
}

} // namespace ferry
