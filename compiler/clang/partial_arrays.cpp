// Keeps the optimiser from reading an array's elements before a region asks for them.
//
//   char t[1000];                        kernel(ptr dereferenceable(1000) %t)  ->  kernel(ptr %t)
//   #pragma omp target map(t[0:n])
//   x = n ? t[0] : 1;
//
// A GPU may have only a section of the array, or none of it.

#include "action.h"
#include "clang/AST/StmtOpenMP.h"

using namespace clang;

namespace {

struct Marker : Visitor {
  using Visitor::Visitor;

  bool VisitCapturedStmt(CapturedStmt *Region) override {
    if (!IsForGpu || Region->getCapturedDecl()->isDependentContext())
      return true;
    for (FieldDecl *Field : Region->getCapturedRecordDecl()->fields()) {
      const ASTContext &Context = Field->getASTContext();
      const QualType Type = Field->getType();
      const auto *Array = Context.getAsConstantArrayType(Type.getNonReferenceType());
      if (Array && Type->isLValueReferenceType())
        Field->setType(Context.getLValueReferenceType(
            Context.getIncompleteArrayType(Array->getElementType(), ArraySizeModifier::Normal, 0)));
    }
    return true;
  }
};

const FrontendPluginRegistry::Add<Action<Marker>> Registration("ferry-partial-arrays", "");

} // namespace
