// Makes C++'s standard streams `declare target`, as clang's headers do for C's.
//
//   #pragma omp target
//   std::cout << x;         map(std::cout)    ->    the device's own std::cout
//
// A copy of the host's would lead to the host's memory, and would overwrite the original on its way back.

#include "action.h"
#include "clang/AST/Attr.h"

using namespace clang;

namespace {

struct Marker : ASTConsumer {
  explicit Marker(CompilerInstance &Compiler) : HasOpenMP(Compiler.getLangOpts().OpenMP != 0) {}

  bool HandleTopLevelDecl(DeclGroupRef Declarations) override {
    for (Decl *Declaration : Declarations)
      if (auto *Space = dyn_cast<NamespaceDecl>(Declaration);
          HasOpenMP && Space && Space->isStdNamespace())
        llvm::for_each(Space->decls(), mark);
    return true;
  }

  static void mark(Decl *Declaration) {
    auto *Stream = dyn_cast<VarDecl>(Declaration);
    if (!Stream || !Stream->getIdentifier() || Stream->hasAttr<OMPDeclareTargetDeclAttr>() ||
        !llvm::is_contained<llvm::StringRef>({"cout", "cerr", "clog"}, Stream->getName()))
      return;
    using Attribute = OMPDeclareTargetDeclAttr;
    Stream->addAttr(Attribute::CreateImplicit(Stream->getASTContext(), Attribute::MT_Enter,
                                              Attribute::DT_Any, nullptr, false, ~0U));
  }

  bool HasOpenMP;
};

const FrontendPluginRegistry::Add<Action<Marker>> Registration("ferry-standard-streams", "");

} // namespace
