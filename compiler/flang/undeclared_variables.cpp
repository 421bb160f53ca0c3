// Warns of a module's variable, or a common block's, that a device's procedure uses without `declare target`.
//
// That is not valid, and flang accepts it. The device has a variable of its own, which no `map` reaches. This is no
// error only since a program works if it never changes the first value.

#include "code.h"
#include "passes.h"

using namespace mlir;

namespace ferry {

void warnOfUndeclaredVariables(ModuleOp Module) {
  SymbolTable Symbols(Module);
  llvm::SmallPtrSet<Operation *, 4> Reported;
  for (hlfir::DeclareOp Variable : all<hlfir::DeclareOp>(Module)) {
    Value Storage = Variable.getStorage() ? Variable.getStorage() : Variable.getMemref();
    auto Address = Storage.getDefiningOp<fir::AddrOfOp>();
    if (!Address || Variable->use_empty() || Variable->getParentOfType<omp::TargetOp>() ||
        !runsOnDevice(Variable))
      continue;
    auto Global = Symbols.lookup<fir::GlobalOp>(Address.getSymbol().getLeafReference());
    // A procedure's own variables go with it.
    if (!Global || Global.getConstant() || Global.getLinkName() == "internal" ||
        Global->hasAttr("omp.declare_target") || !Reported.insert(Global).second)
      continue;
    std::string Name = fir::NameUniquer::deconstruct(Variable.getUniqName()).second.name;
    warn(Variable->user_begin()->getLoc(),
         "a device's procedure uses `" + Name + "`, which is not `declare target`",
         "It will not see the values that the host assigns or maps. Put `!$omp declare target` "
         "for it beside its declaration, and move it with `target update`.");
  }
}

} // namespace ferry
