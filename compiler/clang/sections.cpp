// Has clang pass every step and length of a section in `target update`.
//
//   #pragma omp target update from(a[0:4:k], v[0:n][j:1])
//
// Unless constants show that a section has gaps, clang takes it for one piece: here a[0:4] and all
// of v's first n rows. The rest leaves no trace in the IR, so this is a plugin of the front end. It
// marks such a section as having gaps, and the host runtime joins the parts that turn out to touch.

#include "action.h"
#include "clang/AST/OpenMPClause.h"
#include "clang/AST/StmtOpenMP.h"

using namespace clang;

namespace {

using Part = OMPClauseMappableExprCommon::MappableComponent;

// The parts go from the last subscript to the variable.
bool mayHaveGaps(ArrayRef<Part> Parts) {
  bool HasInnerBound = false;
  for (const Part &Next : Parts) {
    const Expr *Expression = Next.getAssociatedExpression();
    if (const auto *Section = dyn_cast<ArraySectionExpr>(Expression)) {
      if (Section->getStride() || HasInnerBound)
        return true;
      HasInnerBound = Section->getLowerBound() || Section->getLength();
    } else if (isa<ArraySubscriptExpr>(Expression)) {
      HasInnerBound = true;
    } else {
      break;
    }
  }
  return false;
}

struct Marker : Visitor {
  using Visitor::Visitor;

  template <class Clause> static void mark(const OMPExecutableDirective &Update) {
    for (const Clause *Motion : Update.getClausesOfKind<Clause>())
      for (auto [Variable, Parts, Mapper] : Motion->component_lists())
        if (mayHaveGaps(Parts)) {
          auto &Whole = const_cast<Part &>(Parts.back());
          Whole = Part(Whole.getAssociatedExpression(), Whole.getAssociatedDeclaration(), true);
        }
  }

  bool VisitOMPTargetUpdateDirective(OMPTargetUpdateDirective *Update) override {
    mark<OMPToClause>(*Update);
    mark<OMPFromClause>(*Update);
    return true;
  }
};

const FrontendPluginRegistry::Add<Action<Marker>> Registration("ferry-sections", "");

} // namespace
