// Tells own_names.rs, for the host and for each device alike, which regions belong to this file alone.
//
//   static void scale(real *a) {    ->    and also    static char __ferry_file_KEY_l7;
//   #pragma omp target   // line 7                    #pragma omp declare target link(__ferry_file_KEY_l7)
//
// Only the host's side knows that, and the names of such variables are all that clang passes on from it.

#include "action.h"
#include "clang/AST/Attr.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Lex/Preprocessor.h"
#include "llvm/Support/xxhash.h"
#include <set>

using namespace clang;

namespace {

struct Lister : Visitor {
  explicit Lister(CompilerInstance &Compiler)
      : Visitor(Compiler), Compiler(Compiler), Sources(Compiler.getSourceManager()) {}

  bool offloads() const {
    const LangOptions &Options = Compiler.getLangOpts();
    return !Options.OpenMPIsTargetDevice && !Options.OMPTargetTriples.empty();
  }

  bool HandleTopLevelDecl(DeclGroupRef Declarations) override {
    return !offloads() || Visitor::HandleTopLevelDecl(Declarations);
  }

  bool VisitOMPExecutableDirective(OMPExecutableDirective *Directive) override {
    if (isOpenMPTargetExecutionDirective(Directive->getDirectiveKind()))
      Regions.push_back(Directive);
    return true;
  }

  static bool isOwn(OMPExecutableDirective &Region) {
    const DeclContext *Around = Region.getInnermostCapturedStmt()->getCapturedDecl();
    while (isa<CapturedDecl>(Around))
      Around = Around->getParent();
    const auto *Function = dyn_cast<FunctionDecl>(Around);
    return !Around->isDependentContext() && (!Function || !Function->isExternallyVisible());
  }

  // It differs for a file that is compiled twice, by its macros or its headers.
  uint64_t key() const {
    uint64_t Sum = llvm::xxh3_64bits(Compiler.getPreprocessor().getPredefines());
    for (const auto &File : llvm::make_range(Sources.fileinfo_begin(), Sources.fileinfo_end()))
      Sum += llvm::xxh3_64bits(File.second->getBufferDataIfLoaded().value_or(""));
    return Sum;
  }

  void HandleTranslationUnit(ASTContext &Context) override {
    if (!offloads() || Compiler.getDiagnostics().hasErrorOccurred())
      return;
    std::set<unsigned> Lines;
    // clang follows `#line` only to a file that exists.
    for (OMPExecutableDirective *Region : Regions)
      for (const bool FollowsMarkers : {true, false})
        if (isOwn(*Region))
          Lines.insert(Sources.getPresumedLoc(Region->getBeginLoc(), FollowsMarkers).getLine());
    std::string Name = "__ferry_file_" + llvm::utohexstr(key(), true);
    for (const unsigned Line : Lines)
      Name += "_l" + std::to_string(Line);

    const SourceLocation End = Sources.getLocForEndOfFile(Sources.getMainFileID());
    auto *Note = VarDecl::Create(Context, Context.getTranslationUnitDecl(), End, End,
                                 &Context.Idents.get(Name), Context.CharTy, nullptr, SC_Static);
    using Mark = OMPDeclareTargetDeclAttr;
    Note->addAttr(AsmLabelAttr::CreateImplicit(Context, Name));
    Note->addAttr(NoDebugAttr::CreateImplicit(Context));
    Note->addAttr(Mark::CreateImplicit(Context, Mark::MT_Link, Mark::DT_Any, nullptr, false, 0));
    Note->setInit(new (Context) ImplicitValueInitExpr(Context.CharTy));
    Compiler.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(Note));
  }

  CompilerInstance &Compiler;
  SourceManager &Sources;
  std::vector<OMPExecutableDirective *> Regions;
};

const FrontendPluginRegistry::Add<Action<Lister>> Registration("ferry-own-names", "");

} // namespace
