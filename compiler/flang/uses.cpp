#include "uses.h"

using namespace mlir;

namespace ferry {

omp::PrivateClauseOp privatiserOf(OpOperand &Use) {
  Operation *User = Use.getOwner();
  auto Clauses = dyn_cast<omp::BlockArgOpenMPOpInterface>(User);
  if (!Clauses || Clauses.numPrivateBlockArgs() == 0)
    return {};
  OperandRange Variables = Clauses.getPrivateVars();
  unsigned Place = Use.getOperandNumber() - Variables.getBeginOperandIndex();
  if (Place >= Variables.size())
    return {};
  auto Name = cast<SymbolRefAttr>(cast<ArrayAttr>(User->getAttr("private_syms"))[Place]);
  return User->getParentOfType<ModuleOp>().lookupSymbol<omp::PrivateClauseOp>(Name);
}

static bool keepsDescriptor(Value Address) {
  return llvm::all_of(Address.getUses(), [](OpOperand &Use) {
    Operation *User = Use.getOwner();
    if (isa<hlfir::DeclareOp>(User))
      return llvm::all_of(User->getResults(), keepsDescriptor);
    if (auto Assignment = dyn_cast<hlfir::AssignOp>(User))
      return !Assignment.isAllocatableAssignment();
    // A construct's clauses copy it, or write its elements.
    return isa<fir::LoadOp, fir::IsPresentOp, omp::BlockArgOpenMPOpInterface>(User);
  });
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
  return !HasMore && !fir::hasDynamicSize(Element) && !isa<NoneType>(Element) &&
         (!fir::isBoxAddress(Received.getType()) || keepsDescriptor(Received));
}

bool isOnlyMould(Value Variable) {
  return llvm::all_of(Variable.getUses(), [&](OpOperand &Use) {
    Operation *User = Use.getOwner();
    if (isa<hlfir::DeclareOp, fir::EmboxOp, fir::ReboxOp, fir::ConvertOp>(User))
      return llvm::all_of(User->getResults(), isOnlyMould);
    if (auto Store = dyn_cast<fir::StoreOp>(User)) {
      Value To = Store.getMemref();
      return isa<fir::BaseBoxType>(Store.getValue().getType()) &&
             To.getDefiningOp<fir::AllocaOp>() && (To == Variable || isOnlyMould(To));
    }
    omp::PrivateClauseOp Recipe = privatiserOf(Use);
    return Recipe && Recipe.getDataSharingType() == omp::DataSharingClauseType::Private;
  });
}

} // namespace ferry
