// Maps a character variable that a region uses and no clause names, as OpenMP does any that is not a number.
//
//   character :: c
//   !$omp target      firstprivate(c)  ->  map(tofrom: c)

#include "flang/Semantics/scope.h"
#include "items.h"
#include "passes.h"

using namespace mlir;
using Fortran::semantics::DeclTypeSpec;
using Fortran::semantics::Scope;
using Fortran::semantics::Symbol;

namespace ferry {

bool isRegion(const Scope &Within) {
  StringRef Text(Within.sourceRange().begin(), Within.sourceRange().size());
  Text.consume_front("!$omp ");
  return Within.kind() == Scope::Kind::OtherConstruct && Text.starts_with("target");
}

void shareUnlessNamed(Symbol &Variable) {
  if (Variable.test(Symbol::Flag::OmpImplicit))
    Variable.flags().reset(Symbol::Flag::OmpImplicit).reset(Symbol::Flag::OmpFirstPrivate);
}

void shareCharacters(Scope &Within) {
  if (isRegion(Within))
    for (auto &Entry : Within)
      if (const DeclTypeSpec *Kind = Entry.second->GetType();
          Kind && Kind->category() == DeclTypeSpec::Character)
        shareUnlessNamed(*Entry.second);
  llvm::for_each(Within.children(), shareCharacters);
}

void mapCharacters(ModuleOp Module) {
  for (Item It : all<Item>(Module))
    if (isa<fir::CharacterType>(It.getVarType()))
      mapUnlessNamed(It);
}

} // namespace ferry
