// Has clang give a GPU's code lines for the stage's messages, which then drops them.
//
//   fopen(name, "r")    ->    call @fopen(...), !dbg line 12

#include "action.h"

using namespace clang;

namespace {

struct Asker : ASTConsumer {
  explicit Asker(CompilerInstance &Compiler) {
    CodeGenOptions &Options = Compiler.getCodeGenOpts();
    if (!Compiler.getTarget().getTriple().isGPU() ||
        Options.getDebugInfo() != llvm::codegenoptions::NoDebugInfo)
      return;
    Options.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
    // By this the stage tells them from the lines that remarks need.
    Options.DwarfDebugFlags = "ferry-unasked";
  }
};

const FrontendPluginRegistry::Add<Action<Asker>> Registration("ferry-call-lines", "");

} // namespace
