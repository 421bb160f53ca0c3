// The passes over the source's text and its syntax tree, before flang has resolved any name.

#pragma once

#include "flang/Parser/parse-tree.h"
#include "flang/Parser/provenance.h"

namespace ferry {

using ClauseList = std::list<Fortran::parser::OmpClause>;

struct Directive {
  Fortran::parser::ExecutableConstruct *Construct;
  llvm::omp::Directive Kind;
  ClauseList *Clauses;
  // It starts before the construct's own. flang finds a scope by the text that it covers.
  Fortran::parser::CharBlock Source;
  // The clauses of the constructs that hold it.
  std::vector<ClauseList *> Around;
  // Those of the procedure or program.
  const Fortran::parser::SpecificationPart *Declarations = nullptr;
};

// Those that have clauses. Inner ones come first, and each stays valid when an outer one moves.
std::vector<Directive> findDirectives(Fortran::parser::Program &);

// Those of `map`, `to` and `from`. Null for another clause.
std::list<Fortran::parser::OmpObject> *itemsOf(Fortran::parser::OmpClause &);

template <class Kind>
Fortran::parser::Statement<Kind> statement(Kind Contents, Fortran::parser::CharBlock Source) {
  Fortran::parser::Statement<Kind> Made(std::nullopt, std::move(Contents));
  Made.source = Source;
  return Made;
}

void blankAllocators(Fortran::parser::CharBlock Text);
void blankRepeatedRequirements(Fortran::parser::CharBlock Text);
bool withPlainMapItems(Fortran::parser::CharBlock Text, llvm::function_ref<bool()> Parse);
void markModuleVariables(Fortran::parser::Program &);
void listCommonMembers(llvm::ArrayRef<Directive>);
void respellClauses(llvm::ArrayRef<Directive>);
void keepSteps(llvm::ArrayRef<Directive>, const Fortran::parser::AllCookedSources &);
void renewPrivateNames(llvm::ArrayRef<Directive>);

} // namespace ferry
