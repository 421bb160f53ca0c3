// Lets a region have a copy of a variable that another construct maps, or map another's copy.
//
//   !$omp target enter data map(to: x)       block
//   !$omp target firstprivate(x)        ->     asynchronous :: x
//                                              !$omp target firstprivate(x)
//
// flang remembers the `map` on the variable's name, and says that one construct has both clauses.
// The statement, which changes nothing here, gives the block a name of its own for the variable.

#include "flang/Parser/tools.h"
#include "syntax.h"
#include <set>

using namespace Fortran;
using namespace Fortran::parser;

namespace ferry {

static const std::list<OmpObject> *copiedBy(const OmpClause &Clause) {
  if (const auto *Private = std::get_if<OmpClause::Private>(&Clause.u))
    return &Private->v.v;
  const auto *First = std::get_if<OmpClause::Firstprivate>(&Clause.u);
  return First ? &First->v.v : nullptr;
}

template <class Selection> static std::set<CharBlock> namesIn(ClauseList *Clauses, Selection Of) {
  std::set<CharBlock> Names;
  for (const std::list<OmpObject> *Items : llvm::map_range(*Clauses, Of))
    if (Items)
      for (const OmpObject &Item : *Items)
        if (const auto *Variable = std::get_if<Designator>(&Item.u))
          Names.insert(GetFirstName(*Variable).source);
  return Names;
}

static void enclose(const Directive &It, std::list<Name> Names) {
  SpecificationPart Declarations(
      std::list<OpenACCDeclarativeConstruct>{}, std::list<OpenMPDeclarativeConstruct>{},
      std::list<common::Indirection<CompilerDirective>>{},
      std::list<Statement<common::Indirection<UseStmt>>>{},
      std::list<Statement<common::Indirection<ImportStmt>>>{},
      ImplicitPart(std::list<ImplicitPartStmt>{}), std::list<DeclarationConstruct>{});
  OtherSpecificationStmt Renewal(
      common::Indirection<AsynchronousStmt>(AsynchronousStmt(std::move(Names))));
  std::get<std::list<DeclarationConstruct>>(Declarations.t)
      .emplace_back(SpecificationConstruct(statement(std::move(Renewal), It.Source)));
  Block Body;
  Body.emplace_back(std::move(*It.Construct));
  *It.Construct = ExecutableConstruct(common::Indirection<BlockConstruct>(
      BlockConstruct(statement(BlockStmt(std::optional<Name>()), It.Source),
                     BlockSpecificationPart(std::move(Declarations)), std::move(Body),
                     statement(EndBlockStmt(std::optional<Name>()), It.Source))));
}

void renewPrivateNames(llvm::ArrayRef<Directive> Directives) {
  std::set<CharBlock> Mapped;
  for (const Directive &It : Directives)
    Mapped.merge(namesIn(It.Clauses, itemsOf));
  for (const Directive &It : Directives) {
    if (llvm::omp::getLeafConstructsOrSelf(It.Kind).front() != llvm::omp::Directive::OMPD_target)
      continue;
    std::set<CharBlock> Copied;
    for (ClauseList *Outer : It.Around)
      Copied.merge(namesIn(Outer, copiedBy));
    std::list<Name> Names;
    auto Renew = [&](const std::set<CharBlock> &Own, const std::set<CharBlock> &Others) {
      for (CharBlock Text : Own)
        if (Others.count(Text))
          Names.push_back(Name{Text});
    };
    Renew(namesIn(It.Clauses, copiedBy), Mapped);
    Renew(namesIn(It.Clauses, itemsOf), Copied);
    if (!Names.empty())
      enclose(It, std::move(Names));
  }
}

} // namespace ferry
