// The plugin's entry, which LLVM has only in C++. It hands each module to pipeline.rs.

#include "llvm-c/Core.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;

struct Host {
  PassBuilder &Builder;
  ModuleAnalysisManager &Analyses;
};

extern "C" {
void ferry_run(const char *Name, size_t Length, LLVMModuleRef, Host *, bool Optimises);
bool ferry_run_on_function(LLVMValueRef);

// Runs LLVM's own passes, with what the process knows of the target.
void ferry_run_passes(Host *H, LLVMModuleRef M, const char *Text, size_t Length) {
  ModulePassManager Passes;
  if (Error Failure = H->Builder.parsePassPipeline(Passes, StringRef(Text, Length)))
    reportFatalInternalError(std::move(Failure));
  H->Analyses.invalidate(*unwrap(M), PreservedAnalyses::none());
  Passes.run(*unwrap(M), H->Analyses);
}
}

namespace {

struct FerryPass : PassInfoMixin<FerryPass> {
  FerryPass(PassBuilder &Builder, StringRef Name, bool Optimises)
      : Builder(Builder), Name(Name), Optimises(Optimises) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) {
    Host H{Builder, Analyses};
    ferry_run(Name.data(), Name.size(), wrap(&M), &H, Optimises);
    return PreservedAnalyses::none();
  }

  static bool isRequired() { return true; }

  PassBuilder &Builder;
  std::string Name;
  bool Optimises;
};

struct FerryFunctionPass : PassInfoMixin<FerryFunctionPass> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    return ferry_run_on_function(wrap(&F)) ? PreservedAnalyses::allInSet<CFGAnalyses>()
                                           : PreservedAnalyses::all();
  }
};

void registerPasses(PassBuilder &Builder) {
  auto At = [&Builder](const char *Point) {
    return [&Builder, Point](ModulePassManager &Passes, OptimizationLevel Level, auto...) {
      Passes.addPass(FerryPass(Builder, Point, Level != OptimizationLevel::O0));
    };
  };
  Builder.registerPipelineStartEPCallback(At("compile"));
  Builder.registerPipelineEarlySimplificationEPCallback(At("simplify"));
  Builder.registerOptimizerEarlyEPCallback(At("release-math"));
  Builder.registerOptimizerLastEPCallback(At("end-compile"));
  Builder.registerOptimizerLastEPCallback(
      [At](ModulePassManager &Passes, OptimizationLevel Level, ThinOrFullLTOPhase Phase) {
        if (Phase == ThinOrFullLTOPhase::None)
          At("final")(Passes, Level);
      });
  Builder.registerFullLinkTimeOptimizationEarlyEPCallback(At("link"));
  Builder.registerFullLinkTimeOptimizationLastEPCallback(At("end-link"));
  Builder.registerCGSCCOptimizerLateEPCallback([](CGSCCPassManager &Passes, OptimizationLevel) {
    Passes.addPass(createCGSCCToFunctionPassAdaptor(FerryFunctionPass()));
  });
  Builder.registerPeepholeEPCallback(
      [](FunctionPassManager &Passes, OptimizationLevel) { Passes.addPass(FerryFunctionPass()); });
  Builder.registerPipelineParsingCallback(
      [&Builder](StringRef Name, ModulePassManager &Passes, auto) {
        if (!Name.consume_front("ferry-"))
          return false;
        Passes.addPass(FerryPass(Builder, Name, true));
        return true;
      });
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  // Another release may have the same interface for plugins, and other layouts behind it.
  unsigned Release = 0;
  LLVMGetVersion(&Release, nullptr, nullptr);
  return {Release == LLVM_VERSION_MAJOR ? LLVM_PLUGIN_API_VERSION : 0U, "ferry", "",
          registerPasses};
}
