// A plugin of flang's front end, for what has left no trace by the time there is LLVM's IR.
//
// flang lets a plugin replace its action, and no more. So this one calls flang's steps up to MLIR
// itself, with Ferry's between them, and leaves the rest to flang's own action.

#include "passes.h"
#include "syntax.h"

#include "flang/Frontend/CompilerInstance.h"
#include "flang/Frontend/FrontendActions.h"
#include "flang/Frontend/FrontendPluginRegistry.h"
#include "flang/Lower/Bridge.h"
#include "flang/Optimizer/Passes/Pipelines.h"
#include "flang/Optimizer/Support/InitFIR.h"
#include "flang/Optimizer/Support/Utils.h"
#include "flang/Parser/parsing.h"
#include "mlir/Pass/Pass.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Host.h"

using namespace Fortran;
using namespace Fortran::frontend;

// Without it flang rejects `private` and `firstprivate` on `target`.
extern llvm::cl::opt<bool> enableDelayedPrivatizationStaging;

namespace {

using Pass = void (*)(mlir::ModuleOp);

// These settle the kernels' arguments, so they are the same for the host and for every device.
constexpr Pass OnItems[] = {ferry::mapConcurrentReductions,
                            ferry::deferDataConstructs,
                            ferry::mapCharacters,
                            ferry::mapDeclaredMembers,
                            ferry::mendTargetPrivates,
                            ferry::keepScalarsAbsent,
                            ferry::shareScalars,
                            ferry::dropNeedlessMaps,
                            ferry::checkSections,
                            ferry::flattenDescriptors,
                            ferry::passStrides,
                            ferry::nameItems,
                            ferry::keepCallsOfRecipes,
                            ferry::hoistLoopReductions,
                            ferry::copyPrivatesOnHost,
                            ferry::hidePartsOfGlobals};

constexpr Pass OnRegions[] = {ferry::readOriginalBounds,  ferry::joinSimdReductions,
                              ferry::findSequentialParts, ferry::widenNests,
                              ferry::noteSchedules,       ferry::convertThreadCounts,
                              ferry::giveCallsLines};
constexpr Pass OnRegionsOfGpu[] = {ferry::refuseWideReals, ferry::reduceOpenArrays,
                                   ferry::shareBins, ferry::putCopiesOnStack};

struct Later {
  // One of flang's passes over a whole module.
  llvm::StringLiteral Before;
  bool IsOnlyForGpu;
  Pass Run;
};

constexpr Later LaterPasses[] = {
    {"lower-hlfir-ordered-assignments", true, ferry::inlineIntrinsics},
    {"bufferize-hlfir", true, ferry::giveResultsStorage},
    {"lower-workshare", true, ferry::handleDerivedTypes},
    {"lower-workshare", true, ferry::writeOutComplexMath},
    {"lower-workshare", true, ferry::putTemporariesOnStack},
    {"target-rewrite", true, ferry::passComplexNumbers},
    {"target-rewrite", false, ferry::showSequentialParts},
};

class Compilation : public CodeGenAction {
public:
  explicit Compilation(BackendActionTy Output) : CodeGenAction(Output) {}

private:
  bool beginSourceFileAction() override {
    enableDelayedPrivatizationStaging = true;
    if (!read() || !checkAsForHost())
      return false;
    semantics::Scope &Names = getInstance().getSemanticsContext().globalScope();
    ferry::shareCharacters(Names);
    ferry::shareModuleVariables(Names);
    makeContexts();
    lower();
    ferry::declareModuleVariables(Names, *mlirModule);
    ferry::linkUnifiedVariables(Names, *mlirModule);
    // Until then the module is not valid.
    ferry::copyConstantsIntoRegions(*mlirModule);
    ferry::passNoHostVariables(*mlirModule);
    if (!settleOpenMP())
      return false;
    const CompilerInvocation &Given = getInstance().getInvocation();
    if (!Given.getLangOpts().OMPTargetTriples.empty() &&
        !Given.getLangOpts().OpenMPIsTargetDevice && !Given.getDisableWarnings())
      ferry::warnOfUndeclaredVariables(*mlirModule);
    run(OnRegions);
    if (isForGpu())
      run(OnRegionsOfGpu);
    return true;
  }

  bool read() {
    parser::Parsing &Source = getInstance().getParsing();
    if (!runPrescan())
      return false;
    ferry::blankAllocators(Source.cooked().AsCharBlock());
    ferry::blankRepeatedRequirements(Source.cooked().AsCharBlock());
    if (!ferry::withPlainMapItems(Source.cooked().AsCharBlock(), [&] { return runParse(false); }))
      return false;
    std::vector<ferry::Directive> Directives;
    if (std::optional<parser::Program> &Tree = Source.parseTree()) {
      ferry::markModuleVariables(*Tree);
      Directives = ferry::findDirectives(*Tree);
    }
    ferry::listCommonMembers(Directives);
    ferry::respellClauses(Directives);
    ferry::keepSteps(Directives, Source.allCooked());
    ferry::renewPrivateNames(Directives);
    return true;
  }

  // A file's kinds must mean the same on both sides, and its host code may use any of the host's.
  bool checkAsForHost() {
    CompilerInstance &Compiler = getInstance();
    TargetOptions &Target = Compiler.getInvocation().getTargetOpts();
    const TargetOptions Own = Target;
    if (isForGpu()) {
      Target.triple = llvm::sys::getProcessTriple();
      Target.cpu.clear();
      Target.featuresAsWritten.clear();
    }
    bool IsValid = Compiler.setUpTargetMachine() && runSemanticChecks() && generateRtTypeTables();
    Target = Own;
    return Compiler.setUpTargetMachine() && IsValid;
  }

  void makeContexts() {
    llvmCtx = std::make_unique<llvm::LLVMContext>();
    mlir::DialectRegistry Extensions;
    fir::acc::registerOpenACCExtensions(Extensions);
    fir::omp::registerOpenMPExtensions(Extensions);
    mlirCtx = std::make_unique<mlir::MLIRContext>(Extensions);
    fir::support::loadDialects(*mlirCtx);
    fir::support::registerLLVMTranslation(*mlirCtx);
    mlirCtx->registerActionHandler([this](auto Proceed, const mlir::tracing::Action &Next) {
      if (Next.getTag() == mlir::PassExecutionAction::tag)
        runBefore(static_cast<const mlir::PassExecutionAction &>(Next).getPass().getArgument());
      Proceed();
    });
  }

  void run(llvm::ArrayRef<Pass> Passes) {
    for (Pass It : Passes)
      It(*mlirModule);
  }

  void runBefore(llvm::StringRef Name) {
    // By then `do concurrent` has become regions, and no item has gained its descriptor.
    if (Name == "omp-automap-to-target-data")
      run(OnItems);
    for (const Later &It : LaterPasses)
      if (It.Before == Name && (isForGpu() || !It.IsOnlyForGpu))
        run(It.Run);
  }

  void lower() {
    CompilerInstance &Compiler = getInstance();
    CompilerInvocation &Given = Compiler.getInvocation();
    semantics::SemanticsContext &Meaning = Compiler.getSemanticsContext();
    fir::KindMapping Kinds(mlirCtx.get(), fir::fromDefaultKinds(Meaning.defaultKinds()));
    auto Bridge = Fortran::lower::LoweringBridge::create(
        *mlirCtx, Meaning, Meaning.defaultKinds(), Meaning.intrinsics(),
        Meaning.targetCharacteristics(), Compiler.getAllCookedSources(),
        Given.getTargetOpts().triple, Kinds, Given.getLoweringOpts(),
        Given.getFrontendOpts().envDefaults, Given.getFrontendOpts().features,
        Compiler.getTargetMachine(), Given.getTargetOpts(), Given.getCodeGenOpts());
    OffloadModuleOpts Offloading(Given.getLangOpts());
    setOpenMPVersionAttribute(Bridge.getModule(), Offloading.OpenMPVersion);
    // For a GPU it would give up at a reduction of an allocatable array, even in the host's code.
    Offloading.OpenMPIsGPU = false;
    setOffloadModuleInterfaceAttributes(Bridge.getModule(), Offloading);
    if (const std::optional<parser::Program> &Tree = Compiler.getParsing().parseTree())
      Bridge.lower(*Tree, Meaning);
    mlirModule = Bridge.getModuleAndRelease();
    mlir::cast<mlir::omp::OffloadModuleInterface>(**mlirModule).setIsGPU(isForGpu());
  }

  bool settleOpenMP() {
    CompilerInvocation &Given = getInstance().getInvocation();
    mlir::PassManager Passes(mlirCtx.get(), mlir::ModuleOp::getOperationName(),
                             mlir::OpPassManager::Nesting::Implicit);
    fir::createOpenMPFIRPassPipeline(Passes, {Given.getLangOpts().OpenMPIsTargetDevice != 0,
                                              Given.getCodeGenOpts().getDoConcurrentMapping()});
    // There are none without `-mmlir`.
    std::ignore = mlir::applyPassManagerCLOptions(Passes);
    if (mlir::succeeded(Passes.run(*mlirModule)))
      return true;
    clang::DiagnosticsEngine &Messages = getInstance().getDiagnostics();
    Messages.Report(
        Messages.getCustomDiagID(clang::DiagnosticsEngine::Error, "flang's MLIR is not valid"));
    return false;
  }

  bool isForGpu() const { return getInstance().getInvocation().getLangOpts().OpenMPIsGPU; }
};

template <BackendActionTy Output> class Plugin : public PluginParseTreeAction {
  bool beginSourceFileAction() override {
    return Inner.beginSourceFile(getInstance(), getCurrentInput());
  }

  void executeAction() override { llvm::consumeError(Inner.execute()); }

  Compilation Inner{Output};
};

template <BackendActionTy Output> using Add = FrontendPluginRegistry::Add<Plugin<Output>>;

// Each is named for the option that it stands for.
const Add<BackendActionTy::Backend_EmitAssembly> Assembly("ferry-S", "");
const Add<BackendActionTy::Backend_EmitObj> Object("ferry-emit-obj", "");
const Add<BackendActionTy::Backend_EmitBC> Bitcode("ferry-emit-llvm-bc", "");
const Add<BackendActionTy::Backend_EmitLL> Text("ferry-emit-llvm", "");
const Add<BackendActionTy::Backend_EmitHLFIR> Mlir("ferry-emit-hlfir", "");

} // namespace
