// Keeps the step of a section in `target update`, which flang drops, and refuses one in `map`.
//
//   !$omp target update to(a(1:n:k))  ->  associate (s => a(1:n:k))
//                                           !$omp target update to(s)
//                                         end associate
//
// The new name is the section's own text, which no other name can be, and which messages then show.

#include "code.h"
#include "flang/Parser/tools.h"
#include "syntax.h"

using namespace Fortran;
using namespace Fortran::parser;

namespace ferry {

static bool hasStep(const OmpObject &Object) {
  const auto *Section = Unwrap<ArrayElement>(Object);
  return Section && llvm::any_of(Section->subscripts, [](const SectionSubscript &It) {
           const auto *Triplet = std::get_if<SubscriptTriplet>(&It.u);
           const Expr *Step = Triplet ? Unwrap<Expr>(std::get<2>(Triplet->t)) : nullptr;
           return Step && Step->source != "1";
         });
}

[[noreturn]] static void refuseStep(CharBlock Text, const AllCookedSources &Sources) {
  mlir::MLIRContext Context(mlir::MLIRContext::Threading::DISABLED);
  mlir::Location Where = mlir::UnknownLoc::get(&Context);
  if (auto Place = Sources.GetSourcePositionRange(CharBlock(Text.begin(), 1)))
    Where = mlir::FileLineColLoc::get(&Context, *Place->first.path, Place->first.line, 0);
  refuse(Where, "map(" + Text.ToString() + ") has a step, which OpenMP does not allow",
         "Map it without the step. `target update` can have one.");
}

static Association takeOut(Designator &Section) {
  CharBlock Text = Section.source;
  Selector Selected(Variable(common::Indirection<Designator>(std::move(Section))));
  Section = Designator(DataRef(Name{Text}));
  Section.source = Text;
  return Association(Name{Text}, std::move(Selected));
}

void keepSteps(llvm::ArrayRef<Directive> Directives, const AllCookedSources &Sources) {
  for (const Directive &It : Directives) {
    std::list<Association> Named;
    for (std::list<OmpObject> *Items : llvm::map_range(*It.Clauses, itemsOf)) {
      if (!Items)
        continue;
      for (OmpObject &Item : llvm::make_filter_range(*Items, hasStep)) {
        auto &Section = std::get<Designator>(Item.u);
        if (It.Kind != llvm::omp::Directive::OMPD_target_update)
          refuseStep(Section.source, Sources);
        Named.push_back(takeOut(Section));
      }
    }
    if (Named.empty())
      continue;
    CharBlock Source = It.Source;
    Source.ExtendToCover(It.Clauses->back().source);
    Block Body;
    Body.emplace_back(std::move(*It.Construct));
    *It.Construct = ExecutableConstruct(common::Indirection<AssociateConstruct>(AssociateConstruct(
        statement(AssociateStmt(std::optional<Name>(), std::move(Named)), Source), std::move(Body),
        statement(EndAssociateStmt(std::optional<Name>()), Source))));
  }
}

} // namespace ferry
