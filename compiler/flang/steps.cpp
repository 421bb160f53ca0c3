// Keeps the step of a section in `target update`, which flang drops, and refuses one in `map`.
//
//   !$omp target update to(a(1:n:k))  ->  associate (s => a(1:n:k))
//                                           !$omp target update to(s)
//                                         end associate
//
// The new name is the section's own text, which no other name can be, and which messages then show.

#include "steps.h"
#include "code.h"
#include "flang/Parser/parse-tree-visitor.h"
#include "flang/Parser/parsing.h"
#include "flang/Parser/tools.h"

using namespace Fortran;
using namespace Fortran::parser;

namespace {

bool hasStep(const OmpObject &Object) {
  const auto *Section = Unwrap<ArrayElement>(Object);
  return Section && llvm::any_of(Section->subscripts, [](const SectionSubscript &It) {
           const auto *Triplet = std::get_if<SubscriptTriplet>(&It.u);
           const Expr *Step = Triplet ? Unwrap<Expr>(std::get<2>(Triplet->t)) : nullptr;
           return Step && Step->source != "1";
         });
}

std::list<OmpObject> *movedBy(OmpClause &Clause) {
  if (auto *To = std::get_if<OmpClause::To>(&Clause.u))
    return &std::get<OmpObjectList>(To->v.t).v;
  if (auto *From = std::get_if<OmpClause::From>(&Clause.u))
    return &std::get<OmpObjectList>(From->v.t).v;
  return nullptr;
}

std::list<Association> nameSections(std::list<OmpClause> &Clauses) {
  std::list<Association> Named;
  for (OmpClause &Clause : Clauses) {
    std::list<OmpObject> *Objects = movedBy(Clause);
    if (!Objects)
      continue;
    for (OmpObject &Object : llvm::make_filter_range(*Objects, hasStep)) {
      auto &Section = std::get<Designator>(Object.u);
      CharBlock Text = Section.source;
      Selector Selected(Variable(common::Indirection<Designator>(std::move(Section))));
      Named.emplace_back(Name{Text}, std::move(Selected));
      Section = Designator(DataRef(Name{Text}));
      Section.source = Text;
    }
  }
  return Named;
}

template <class Kind> Statement<Kind> statement(Kind Contents, CharBlock Source) {
  Statement<Kind> Made(std::nullopt, std::move(Contents));
  Made.source = Source;
  return Made;
}

struct Visitor {
  template <class Node> bool Pre(Node &) { return true; }
  template <class Node> void Post(Node &) {}
  bool Pre(Expr &) { return false; }

  void Post(OmpMapClause &Clause) {
    for (OmpObject &Object :
         llvm::make_filter_range(std::get<OmpObjectList>(Clause.t).v, hasStep)) {
      CharBlock Text = std::get<Designator>(Object.u).source;
      SourcePosition Place = Sources.GetSourcePositionRange(Text)->first;
      mlir::MLIRContext Context(mlir::MLIRContext::Threading::DISABLED);
      ferry::refuse(mlir::FileLineColLoc::get(&Context, *Place.path, Place.line, 0),
                    "map(" + Text.ToString() + ") has a step, which OpenMP does not allow",
                    "Map it without the step. `target update` can have one.");
    }
  }

  void Post(ExecutableConstruct &Construct) {
    auto *Directive = Unwrap<OpenMPSimpleStandaloneConstruct>(Construct);
    if (!Directive || Directive->v.DirId() != llvm::omp::Directive::OMPD_target_update)
      return;
    auto &Clauses = std::get<std::optional<OmpClauseList>>(Directive->v.t);
    std::list<Association> Named = Clauses ? nameSections(Clauses->v) : std::list<Association>();
    if (Named.empty())
      return;
    CharBlock Source = Directive->source;
    Block Body;
    Body.emplace_back(std::move(Construct));
    Construct = ExecutableConstruct(common::Indirection<AssociateConstruct>(AssociateConstruct(
        statement(AssociateStmt(std::optional<Name>(), std::move(Named)), Source), std::move(Body),
        statement(EndAssociateStmt(std::optional<Name>()), Source))));
  }

  const AllCookedSources &Sources;
};

} // namespace

void ferry::keepSteps(frontend::CompilerInstance &Compiler) {
  Visitor Changes{Compiler.getAllCookedSources()};
  Walk(*Compiler.getParsing().parseTree(), Changes);
}
