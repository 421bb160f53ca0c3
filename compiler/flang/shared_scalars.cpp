// Gives all threads one copy of a scalar that they take turns to write.
//
//   !$omp target teams distribute parallel do
//   !$omp atomic capture                  `next` by value, to each thread  ->  one copy, with the launch
//   slot = next; next = next + 1
//
// A scalar that is also used outside an atomic, `critical` or lock is scratch space that nobody has made
// private. That is a race, and the program works only while each thread or team has a copy.

#include "items.h"
#include "passes.h"

using namespace mlir;

namespace ferry {

namespace {

struct Uses {
  bool HasWriteInTurn = false, HasOtherWrite = false, HasAtomic = false;
  bool IsRead = false, HasOtherRead = false;
  DenseSet<Value> Followed;
};

} // namespace

static bool isLockRoutine(StringRef Name) {
  return Name.contains("omp_") && Name.contains("_lock");
}

static bool isUnderLock(Operation *Op) {
  for (Operation *Earlier = Op->getPrevNode(); Earlier; Earlier = Earlier->getPrevNode()) {
    auto Call = dyn_cast<fir::CallOp>(Earlier);
    StringRef Name = Call ? calleeName(Call) : "";
    if (isLockRoutine(Name))
      return Name.contains("_set_") || Name.contains("_test_");
  }
  return false;
}

static bool isInTurn(Operation *Op) {
  for (; !isa<omp::TargetOp, func::FuncOp>(Op); Op = Op->getParentOp())
    if (isa<omp::CriticalOp, omp::OrderedRegionOp, omp::AtomicUpdateOp, omp::AtomicWriteOp>(Op) ||
        isUnderLock(Op))
      return true;
  return false;
}

static void classify(Value Variable, bool CallerHasTurn, Uses &Found) {
  if (!Found.Followed.insert(Variable).second)
    return;
  for (OpOperand &Use : Variable.getUses()) {
    Operation *User = Use.getOwner();
    const unsigned Place = Use.getOperandNumber();
    auto Call = dyn_cast<fir::CallOp>(User);
    func::FuncOp Callee = Call ? calleeOf(Call) : nullptr;
    const bool Writes = isa<omp::AtomicUpdateOp, omp::AtomicWriteOp>(User) ||
                        (isa<hlfir::AssignOp, fir::StoreOp, omp::AtomicReadOp>(User) && Place == 1);
    Found.HasAtomic |= isa<omp::AtomicUpdateOp, omp::AtomicWriteOp>(User);
    auto HasTurn = [&] { return CallerHasTurn || isInTurn(User); };
    if (isa<hlfir::DeclareOp, fir::ConvertOp>(User)) {
      for (Value View : User->getResults())
        classify(View, CallerHasTurn, Found);
    } else if (Callee && !Callee.isDeclaration()) {
      classify(Callee.getArgument(Place), HasTurn(), Found);
    } else if (isa<omp::BlockArgOpenMPOpInterface>(User)) {
      // A reduction's result.
      Found.HasOtherWrite |= !privatiserOf(Use);
    } else if (Call && isLockRoutine(calleeName(Call))) {
      // A lock that the region starts itself is its team's.
      Found.HasOtherWrite |= calleeName(Call).contains("_init_");
      Found.HasWriteInTurn = Found.IsRead = true;
    } else if ((Writes || (Call && !calleeName(Call).contains("omp_"))) && HasTurn()) {
      // A procedure of another file may do either.
      Found.HasWriteInTurn = true;
      Found.IsRead |= !Writes;
    } else {
      (Writes ? Found.HasOtherWrite : Found.IsRead) = true;
      Found.HasOtherRead |= !Writes && !HasTurn();
    }
  }
}

void shareScalars(ModuleOp Module) {
  for (omp::TargetOp Target : all<omp::TargetOp>(Module)) {
    // The threads of any other region share the first one's copy.
    if (all<omp::TeamsOp>(Target).empty() && llvm::none_of(all<omp::ParallelOp>(Target), isOneLoop))
      continue;
    for (BlockArgument Received : cast<omp::BlockArgOpenMPOpInterface>(*Target).getMapBlockArgs()) {
      Item It = itemOf(Target, Received);
      if (It.getMapCaptureType() != omp::VariableCaptureKind::ByCopy ||
          !fir::isa_trivial(It.getVarType()))
        continue;
      Uses Found;
      classify(Received, false, Found);
      if (!Found.HasWriteInTurn || Found.HasOtherWrite || !Found.IsRead ||
          (Found.HasOtherRead && !Found.HasAtomic))
        continue;
      // A deferred task would read the value too late, and OpenMP lets any task run at once.
      Target.removeNowaitAttr();
      // It may be a `declare target` variable, for which flang would take the device's own.
      Builder B(It);
      It.getVarPtrMutable().assign(B.localWith(B.load(It.getVarPtr())));
      It.setMapCaptureType(omp::VariableCaptureKind::ByRef);
      It.setMapType(Flags::priv | Flags::to);
    }
  }
}

} // namespace ferry
