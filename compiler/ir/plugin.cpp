// The plugin's entry, which LLVM has only in C++. It hands each module to pipeline.rs.

#include "llvm-c/Core.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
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

// After a target task, clang can put its caller's code in the task's scope. The next step would
// warn of that as it reads the file, and drop all its debug information.
void mendScopes(Module &M) {
  for (Function &F : M) {
    DISubprogram *Own = F.getSubprogram();
    for (Instruction &I : instructions(F)) {
      const DILocation *Place = I.getDebugLoc();
      if (Own && Place && Place->getInlinedAtScope()->getSubprogram() != Own)
        I.setDebugLoc(DILocation::get(M.getContext(), Place->getLine(), Place->getColumn(), Own));
    }
  }
}

void watchPasses(PassInstrumentationCallbacks &Callbacks) {
  // clang's first step for the host runs no pass but the one that writes its code.
  Callbacks.registerBeforeNonSkippedPassCallback([](StringRef Pass, Any Unit) {
    if (Pass == "BitcodeWriterPass")
      mendScopes(*const_cast<Module *>(any_cast<const Module *>(Unit)));
  });
  // A target region's `simd` is meant for a GPU, where it is no request for vectors.
  Callbacks.registerShouldRunOptionalPassCallback([](StringRef Pass, Any Unit) {
    if (Pass != "WarnMissedTransformationsPass")
      return true;
    const auto *F = any_cast<const Function *>(Unit);
    return !F->getParent()->getTargetTriple().isGPU() &&
           !F->getName().starts_with("__omp_offloading_");
  });
}

void registerPasses(PassBuilder &Builder) {
  if (PassInstrumentationCallbacks *Callbacks = Builder.getPassInstrumentationCallbacks())
    watchPasses(*Callbacks);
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
