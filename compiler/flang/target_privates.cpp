// Has the host runtime make the copies that `private` and `firstprivate` on `target` ask for.
//
//   !$omp target firstprivate(a)    map(tofrom: a); each thread: copy = a  ->  one copy, with the launch
//   !$omp target map(k)             k is also firstprivate, if a host procedure declares it  ->  mapped
//
// flang's copy takes the device's values if `a` is present, where it must take the host's.

#include "items.h"
#include "passes.h"

using namespace mlir;

namespace ferry {

static void dropPrivate(omp::TargetOp Target, unsigned Place, Value Replacement) {
  BlockArgument Copy = cast<omp::BlockArgOpenMPOpInterface>(*Target).getPrivateBlockArgs()[Place];
  Copy.replaceAllUsesWith(Replacement);
  Target.getRegion().eraseArgument(Copy.getArgNumber());
  Target.getPrivateVarsMutable().erase(Place);
  SmallVector<Attribute> Recipes(Target.getPrivateSymsAttr().getValue());
  SmallVector<int64_t> Maps(Target.getPrivateMapsAttr().asArrayRef());
  Recipes.erase(Recipes.begin() + Place);
  Maps.erase(Maps.begin() + Place);
  Target.setPrivateSymsAttr(ArrayAttr::get(Target.getContext(), Recipes));
  Target.setPrivateMaps(Maps);
  if (Maps.empty()) {
    Target.removePrivateSymsAttr();
    Target.removePrivateMapsAttr();
  }
}

// The runtime's copy is not the kernel's to free. A function in a loop's bounds is in the region only
// for a device, so none counts.
static bool keepsStorage(Value Descriptor) {
  return llvm::all_of(Descriptor.getUsers(), [](Operation *User) {
    if (isa<hlfir::DeclareOp>(User))
      return llvm::all_of(User->getResults(), keepsStorage);
    if (auto Assignment = dyn_cast<hlfir::AssignOp>(User))
      return !Assignment.isAllocatableAssignment();
    return isa<fir::LoadOp, fir::IsPresentOp, omp::BlockArgOpenMPOpInterface>(User) ||
           (isa<fir::CallOp>(User) && User->getNumResults() != 0);
  });
}

// For any item that leads to a `declare target` variable, flang passes nothing and uses the device's.
static void hideDeclaredTarget(Item It) {
  auto Declaration = It.getVarPtr().getDefiningOp<hlfir::DeclareOp>();
  auto Address = Declaration ? Declaration.getMemref().getDefiningOp<fir::AddrOfOp>() : nullptr;
  auto Variable = Address ? SymbolTable::lookupNearestSymbolFrom<omp::DeclareTargetInterface>(
                                Address, Address.getSymbol())
                          : nullptr;
  if (!Variable || !Variable.isDeclareTarget() || descriptorOf(It))
    return;
  Builder B(It);
  Value Copy = B.createTemporary(B.Line, It.getVarType());
  if (fir::isa_trivial(It.getVarType()))
    B.make<fir::StoreOp>(B.load(It.getVarPtr()), Copy);
  else
    B.make<fir::CopyOp>(It.getVarPtr(), Copy);
  It.getVarPtrMutable().assign(Copy);
}

static void mend(omp::TargetOp Target, unsigned Place) {
  int64_t MapPlace = Target.getPrivateMapsAttr()[Place];
  if (MapPlace < 0)
    return;
  auto Clauses = cast<omp::BlockArgOpenMPOpInterface>(*Target);
  BlockArgument Received = Clauses.getMapBlockArgs()[MapPlace];
  BlockArgument Copy = Clauses.getPrivateBlockArgs()[Place];
  Item It = itemOf(Target, Received);
  if (Received.getType() != Copy.getType())
    return;

  for (BlockArgument Other : Clauses.getMapBlockArgs()) {
    Operation *Declaration = itemOf(Target, Other).getVarPtr().getDefiningOp();
    if (Other != Received && Other.getType() == Copy.getType() && Declaration &&
        Declaration == It.getVarPtr().getDefiningOp()) {
      dropPrivate(Target, Place, Other);
      return remove(Target, Received);
    }
  }
  if (It.getMapCaptureType() == omp::VariableCaptureKind::ByCopy &&
      fir::isa_trivial(It.getVarType())) {
    It.setMapType(Flags::implicit);
    hideDeclaredTarget(It);
    return dropPrivate(Target, Place, Received);
  }
  // flang would also pass a short text by value, and lose it.
  It.setMapCaptureType(omp::VariableCaptureKind::ByRef);

  // For `nowait` flang first copies the variable on the host, and that is never present.
  Type Data = fir::getFortranElementType(Copy.getType());
  if (Target.getNowait() || hasDescriptors(Data) || fir::hasDynamicSize(Data) ||
      fir::isPointerType(Copy.getType()))
    return;
  if (descriptorOf(It) && !(canFlatten(It, Copy) && keepsStorage(Copy)))
    return;
  omp::PrivateClauseOp Recipe = privatiserOf(Target.getPrivateVarsMutable()[Place]);
  bool IsFirst = Recipe.getDataSharingType() == omp::DataSharingClauseType::FirstPrivate;
  bool NeedsDefaults = !IsFirst && isa<fir::RecordType>(Data);
  if (NeedsDefaults || mayBeStrided(It))
    return;
  It.setMapType(IsFirst ? Flags::priv | Flags::to : Flags::priv);
  hideDeclaredTarget(It);
  dropPrivate(Target, Place, Received);
}

void mendTargetPrivates(ModuleOp Module) {
  for (omp::TargetOp Target : all<omp::TargetOp>(Module))
    for (unsigned Place = Target.getPrivateVars().size(); Place-- && Target.getPrivateMaps();)
      mend(Target, Place);
}

} // namespace ferry
