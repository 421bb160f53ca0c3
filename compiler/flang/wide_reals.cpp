// Refuses the host's extended precision in a GPU's code. The rest of the file may use it.

#include "code.h"
#include "passes.h"

using namespace mlir;

namespace ferry {

static bool isWide(Type Given) {
  auto Number = dyn_cast<ComplexType>(Given);
  return isa<Float80Type>(Number ? Number.getElementType() : Given);
}

void refuseWideReals(ModuleOp Module) {
  for (auto Function : Module.getOps<func::FuncOp>())
    Function.walk([](Operation *Op) {
      if (llvm::any_of(Op->getResultTypes(), isWide) && runsOnDevice(Op))
        refuse(Op->getLoc(), "a GPU has no real numbers of kind 10",
               "Use kind 8 in the code that it runs.");
    });
}

} // namespace ferry
