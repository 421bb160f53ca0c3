#include "reductions.h"

using namespace mlir;

namespace ferry {
namespace {

struct Accesses {
  SmallVector<fir::LoadOp> Loads;
  // Each has the value and then the address as its operands.
  llvm::SmallPtrSet<Operation *, 4> Stores;
};

bool collect(Value Array, Accesses &Found) {
  bool IsElement =
      fir::isa_ref_type(Array.getType()) && fir::isa_trivial(fir::unwrapRefType(Array.getType()));
  return llvm::all_of(Array.getUses(), [&](OpOperand &Use) {
    Operation *User = Use.getOwner();
    if (User->hasAttr(ReadsOnlyShape))
      return true;
    if (IsElement && isa<fir::LoadOp>(User)) {
      Found.Loads.push_back(cast<fir::LoadOp>(User));
      return true;
    }
    if (IsElement && isa<fir::StoreOp, hlfir::AssignOp>(User))
      return Use.getOperandNumber() == 1 && Found.Stores.insert(User).second;
    if (isa<fir::ArrayCoorOp, fir::BoxAddrOp, fir::ConvertOp, fir::LoadOp, hlfir::DeclareOp,
            hlfir::DesignateOp>(User))
      return llvm::all_of(User->getResults(), [&](Value It) { return collect(It, Found); });
    return isa<fir::BoxDimsOp, omp::AtomicUpdateOp>(User);
  });
}

// Within one statement, where nothing is written.
bool areEqual(Value Left, Value Right) {
  Operation *A = Left.getDefiningOp(), *B = Right.getDefiningOp();
  if (Left == Right || !A || !B)
    return Left == Right;
  return A->getName() == B->getName() && A->getAttrDictionary() == B->getAttrDictionary() &&
         cast<OpResult>(Left).getResultNumber() == cast<OpResult>(Right).getResultNumber() &&
         A->getNumRegions() == 0 && (isa<fir::LoadOp>(A) || isMemoryEffectFree(A)) &&
         llvm::equal(A->getOperands(), B->getOperands(), areEqual);
}

// From the load to the store. Empty unless its value goes there and nowhere else.
SmallVector<Operation *> statementOf(fir::LoadOp Load, const Accesses &All) {
  SmallVector<Operation *> Chain{Load};
  auto IsInChain = [&](Operation *It) { return llvm::is_contained(Chain, It); };
  for (Operation *Next = Load->getNextNode(); Next; Next = Next->getNextNode()) {
    if (llvm::none_of(Next->getOperands(), [&](Value It) { return IsInChain(It.getDefiningOp()); }))
      continue;
    Chain.push_back(Next);
    if (!All.Stores.contains(Next)) {
      if (!isMemoryEffectFree(Next) || Next->getNumRegions() != 0)
        break;
      continue;
    }
    auto IsKept = [&](Operation *It) { return llvm::all_of(It->getUsers(), IsInChain); };
    if (llvm::all_of(Chain, IsKept) && areEqual(Load.getMemref(), Next->getOperand(1)) &&
        Next->getOperand(0).getType() == Load.getType())
      return Chain;
    break;
  }
  return {};
}

void makeAtomic(ArrayRef<Operation *> Chain) {
  Operation *Load = Chain.front(), *Store = Chain.back();
  Builder B(Store);
  auto Update = B.make<omp::AtomicUpdateOp>(Store->getOperand(1), omp::AtomicControlAttr(),
                                            IntegerAttr(), omp::ClauseMemoryOrderKindAttr());
  Block *Body = B.createBlock(&Update.getRegion(), {}, Load->getResultTypes(), B.Line);
  Operation *End = B.make<omp::YieldOp>(Store->getOperand(0));
  for (Operation *Step : Chain.drop_front().drop_back())
    Step->moveBefore(End);
  Load->replaceAllUsesWith(Body->getArguments());
  Load->erase();
  Store->erase();
}

} // namespace

bool updateAtomically(Value Array) {
  Accesses All;
  if (!collect(Array, All) || All.Loads.size() != All.Stores.size())
    return false;
  auto Statements =
      llvm::map_to_vector(All.Loads, [&](fir::LoadOp It) { return statementOf(It, All); });
  llvm::SmallPtrSet<Operation *, 4> Paired;
  for (ArrayRef<Operation *> It : Statements)
    if (It.empty() || !Paired.insert(It.back()).second)
      return false;
  llvm::for_each(Statements, makeAtomic);
  return true;
}

} // namespace ferry
