// Gives each `static` variable that is `declare target` a counterpart of its own on the device.
//
//   int f(void) { static int n = 5;       the device's is 0, and has no entry  ->  a variable of the file
//   #pragma omp declare target(n)
//
//   header.h: static int n;               the pointer to it, under `link` or unified memory, is named
//                                         for the header, so its users share one  ->  for the file

#include "action.h"
#include "clang/AST/ASTMutationListener.h"
#include "clang/AST/Attr.h"
#include "clang/Sema/Sema.h"
#include "clang/Sema/SemaOpenMP.h"

using namespace clang;

namespace {

using Mark = OMPDeclareTargetDeclAttr;

struct Mender : ASTConsumer, ASTMutationListener {
  explicit Mender(CompilerInstance &Compiler) : Compiler(Compiler) {}

  ASTMutationListener *GetASTMutationListener() override { return this; }

  void DeclarationMarkedOpenMPDeclareTarget(const Decl *Marked, const Attr *Added) override {
    auto *Variable = const_cast<VarDecl *>(dyn_cast<VarDecl>(Marked));
    if (!Variable)
      return;
    // A device that has the function has its variables.
    const auto *Function = dyn_cast<FunctionDecl>(Variable->getDeclContext());
    if (Variable->isStaticLocal() && Function && !Function->hasAttr<Mark>() &&
        !Compiler.getSema().OpenMP().isInOpenMPDeclareTargetContext())
      moveToFile(*Variable, *Function, *Added);
    else if (Variable->isFileVarDecl() && !Variable->isExternallyVisible())
      startInMainFile(*Variable->getCanonicalDecl());
  }

  void startInMainFile(VarDecl &Variable) {
    auto Includer = [&] {
      PresumedLoc Start = Compiler.getSourceManager().getPresumedLoc(Variable.getBeginLoc());
      return Start.isValid() ? Start.getIncludeLoc() : SourceLocation();
    };
    while (Includer().isValid())
      Variable.setInnerLocStart(Includer());
  }

  void moveToFile(VarDecl &Local, const FunctionDecl &Function, const Attr &Added) {
    ASTContext &Context = Local.getASTContext();
    if (Function.isTemplated() || (Function.isInlined() && Local.isExternallyVisible()) ||
        (Local.hasInit() && !Local.getInit()->isConstantInitializer(Context, false)))
      return refuse(Local, Added.getLocation());
    auto *Moved = VarDecl::Create(Context, Context.getTranslationUnitDecl(), Local.getBeginLoc(),
                                  Local.getLocation(), Local.getIdentifier(), Local.getType(),
                                  Local.getTypeSourceInfo(), SC_Static);
    Moved->setInit(Local.getInit());
    Moved->setAttrs(Local.getAttrs());
    unsigned Line = Compiler.getSourceManager().getPresumedLineNumber(Local.getLocation());
    Moved->addAttr(
        AsmLabelAttr::CreateImplicit(Context, (Local.getName() + "_at_line_" + Twine(Line)).str()));
    Context.getASTMutationListener()->DeclarationMarkedOpenMPDeclareTarget(Moved, &Added);
    Local.dropAttr<Mark>();
    Local.markUsed(Context);

    passName(Local, *Moved);
    if (Moved->hasInit() || Context.getLangOpts().CPlusPlus)
      Compiler.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(Moved));
    else
      Compiler.getASTConsumer().CompleteTentativeDefinition(Moved);
  }

  void passName(VarDecl &From, VarDecl &To) {
    Sema &Names = Compiler.getSema();
    Scope *Block = Names.getCurScope();
    while (!Block->isDeclScope(&From))
      Block = Block->getParent();
    Block->RemoveDecl(&From);
    Block->AddDecl(&To);
    Names.IdResolver.RemoveDecl(&From);
    Names.IdResolver.AddDecl(&To);
  }

  void refuse(const VarDecl &Local, SourceLocation Place) {
    DiagnosticsEngine &Engine = Compiler.getDiagnostics();
    Engine.Report(Place, Engine.getCustomDiagID(
                             DiagnosticsEngine::Error,
                             "the device would not get `%0`: declare it outside the function"))
        << Local.getName();
  }

  CompilerInstance &Compiler;
};

const FrontendPluginRegistry::Add<Action<Mender>> Registration("ferry-static-variables", "");

} // namespace
