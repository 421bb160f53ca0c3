// Has clang give a device the table of each class whose virtual functions are all `declare target`.
//
//   #pragma omp target map(shapes[0:n])
//
// clang does so only for a class that a clause names as a whole variable, and not for an array, a
// member or an object on the heap. device/repair/virtual_tables.rs pairs the tables with the host's.

#include "action.h"
#include "clang/AST/Attr.h"
#include "clang/AST/CXXInheritance.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"

using namespace clang;

namespace {

bool isOnDevice(const CXXMethodDecl &Method) {
  const FunctionDecl *Pattern = Method.getTemplateInstantiationPattern();
  return !Method.isUserProvided() ||
         OMPDeclareTargetDeclAttr::isDeclareTargetDeclaration(&Method) ||
         (Pattern && OMPDeclareTargetDeclAttr::isDeclareTargetDeclaration(Pattern));
}

struct Emitter : ASTConsumer, DynamicRecursiveASTVisitor {
  CompilerInstance &Compiler;

  explicit Emitter(CompilerInstance &Compiler) : Compiler(Compiler) {
    ShouldVisitTemplateInstantiations = true;
  }

  void HandleTranslationUnit(ASTContext &Context) override {
    if (Context.getLangOpts().OpenMPIsTargetDevice && !Context.getDiagnostics().hasErrorOccurred())
      TraverseAST(Context);
  }

  bool VisitCXXRecordDecl(CXXRecordDecl *Class) override {
    if (Class->isCompleteDefinition() && !Class->isDependentContext() && Class->isDynamicClass() &&
        !Compiler.getSourceManager().isInSystemHeader(Class->getLocation()) && needsTable(*Class))
      Compiler.getASTConsumer().HandleVTable(Class);
    return true;
  }

  // As on the host: in the file that defines its key function, or else in each that makes an object.
  bool needsTable(const CXXRecordDecl &Class) {
    const CXXMethodDecl *Key = Compiler.getASTContext().getCurrentKeyFunction(&Class);
    if (Class.isAbstract() || (Key && !Key->hasBody()) ||
        Class.getTemplateSpecializationKind() == TSK_ExplicitInstantiationDeclaration)
      return false;
    CXXFinalOverriderMap Overriders;
    Class.getFinalOverriders(Overriders);
    for (const auto &[Virtual, InEachBase] : Overriders)
      for (const auto &[Base, Methods] : InEachBase)
        if (const CXXMethodDecl &Method = *Methods.front().Method;
            !isOnDevice(Method) || !(Method.isUsed() || (Key && Method.isUserProvided())))
          return false;
    return Key || llvm::any_of(Class.ctors(), [](const Decl *Maker) { return Maker->isUsed(); });
  }
};

const FrontendPluginRegistry::Add<Action<Emitter>> Registration("ferry-virtual-tables", "");

} // namespace
