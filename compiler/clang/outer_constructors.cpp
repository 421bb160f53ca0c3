// Has clang give a device all of a constructor or destructor that is defined outside its class.
//
//   template <class T> Seeds::Seeds(T first) { ... }
//
// Each is two functions. Of one that only a region's use makes `declare target`, clang emits just the
// first, unless the definition stands in the class.

#include "action.h"
#include "clang/AST/DeclCXX.h"

using namespace clang;

namespace {

struct Mover : ASTConsumer {
  explicit Mover(CompilerInstance &Compiler)
      : IsForDevice(Compiler.getLangOpts().OpenMPIsTargetDevice) {}

  bool HandleTopLevelDecl(DeclGroupRef Declarations) override {
    if (IsForDevice)
      llvm::for_each(Declarations, move);
    return true;
  }

  static void move(Decl *Declaration) {
    if (isa<NamespaceDecl, LinkageSpecDecl>(Declaration))
      llvm::for_each(cast<DeclContext>(Declaration)->decls(), move);
    if (auto *Method = dyn_cast<CXXMethodDecl>(Declaration))
      if (isa<CXXConstructorDecl, CXXDestructorDecl>(Method) && !Method->isDependentContext())
        Method->setLexicalDeclContext(Method->getParent());
  }

  bool IsForDevice;
};

const FrontendPluginRegistry::Add<Action<Mover>> Registration("ferry-outer-constructors", "");

} // namespace
