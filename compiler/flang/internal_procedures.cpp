// Lets a region call a procedure that follows `contains` in a program or in another procedure.
//
//   !$omp target    call inner(x, host's variables)  ->  call inner(x, none)
//
// flang passes each such procedure the addresses of all that any of them uses of their host, also
// from within a region, which has no such list.

#include "code.h"
#include "passes.h"

using namespace mlir;

namespace ferry {

static void refuseHostVariables(fir::CallOp Call, llvm::SmallPtrSetImpl<Operation *> &Seen) {
  func::FuncOp Callee = calleeOf(Call);
  if (!Callee || !fir::hasHostAssociationArgument(Callee) || !Seen.insert(Callee).second)
    return;
  for (hlfir::DeclareOp Variable : all<hlfir::DeclareOp>(Callee))
    if (cast<fir::FortranVariableOpInterface>(*Variable).isHostAssoc() && !Variable->use_empty())
      refuse(Variable->user_begin()->getLoc(),
             "a region calls this procedure, which uses its host's variable `" +
                 fir::NameUniquer::deconstruct(Variable.getUniqName()).second.name + "`",
             "Pass that as an argument, or move it to a module with `declare target`.");
  for (fir::CallOp Inner : all<fir::CallOp>(Callee))
    refuseHostVariables(Inner, Seen);
}

void passNoHostVariables(ModuleOp Module) {
  llvm::SmallPtrSet<Operation *, 8> Seen;
  for (omp::TargetOp Target : all<omp::TargetOp>(Module))
    for (fir::CallOp Call : all<fir::CallOp>(Target))
      for (OpOperand &Argument : Call->getOpOperands()) {
        Type List = fir::unwrapRefType(Argument.get().getType());
        if (!isa<TupleType>(List) ||
            Target.getRegion().isAncestor(Argument.get().getParentRegion()))
          continue;
        refuseHostVariables(Call, Seen);
        Builder B(Call);
        Argument.set(B.localWith(B.make<fir::ZeroOp>(List)));
      }
}

} // namespace ferry
