// Lets `-g` build a region that opens a block of a host construct, or has an `if` clause there.
//
//   !$omp single
//   !$omp target    call of the host's version, with no line  ->  with line 0
//
// The translation to LLVM's IR loses the line, and then finds its own output invalid. Before that check, it
// shows each function to the dialects that have an attribute on it.

#include "code.h"
#include "mlir/Target/LLVMIR/ModuleTranslation.h"
#include "passes.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

using namespace mlir;

namespace {

struct Mender : LLVMTranslationDialectInterface {
  using LLVMTranslationDialectInterface::LLVMTranslationDialectInterface;

  LogicalResult amendOperation(Operation *Op, ArrayRef<llvm::Instruction *>, NamedAttribute,
                               LLVM::ModuleTranslation &Translation) const override {
    llvm::Function *Code = Translation.lookupFunction(SymbolTable::getSymbolName(Op));
    if (llvm::DISubprogram *Scope = Code->getSubprogram())
      for (llvm::Instruction &It : llvm::instructions(Code))
        if (isa<llvm::CallInst>(It) && !It.getDebugLoc())
          It.setDebugLoc(llvm::DILocation::get(Code->getContext(), 0, 0, Scope));
    return success();
  }
};

} // namespace

void ferry::giveCallsLines(ModuleOp Module) {
  // By then nothing is left of this dialect, so it has no such interface of its own.
  Module.getContext()->getOrLoadDialect<hlfir::hlfirDialect>()->addInterface<Mender>();
  for (omp::TargetOp Target : all<omp::TargetOp>(Module))
    if (auto Function = Target->getParentOfType<func::FuncOp>())
      Function->setAttr("hlfir.ferry_lines", UnitAttr::get(Module.getContext()));
}
