// Respells valid clauses that flang rejects, where another means the same.
//
//   reduction(-: s)                                ->  reduction(+: s)
//   loop order(concurrent)                         ->  loop
//   uses_allocators(omp_pteam_mem_alloc)           ->  nothing, since each device has those
//   requires ..., a second time                    ->  nothing, since it holds for the whole file
//   target private(x) allocate(omp_..._alloc: x)   ->  target private(x)
//
// OpenMP's own allocators only say which memory would be best.

#include "flang/Parser/tools.h"
#include "syntax.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Regex.h"

using namespace Fortran::parser;

namespace ferry {

// flang cannot parse the clause. By now a directive is one line, in lower case.
void blankAllocators(CharBlock Text) {
  const llvm::Regex Clause("uses_allocators *\\(( *omp_[a-z_]+_mem_alloc *,?)+\\)");
  for (llvm::StringRef Line : llvm::split({Text.begin(), Text.size()}, '\n')) {
    llvm::SmallVector<llvm::StringRef> Found;
    while (Line.ltrim().starts_with("!$omp") && Clause.match(Line, &Found))
      std::fill_n(const_cast<char *>(Found[0].data()), Found[0].size(), ' ');
  }
}

// flang takes a repeated directive for a late one, once a module of the file has `declare target`.
void blankRepeatedRequirements(CharBlock Text) {
  llvm::StringSet<> Seen;
  for (llvm::StringRef Line : llvm::split({Text.begin(), Text.size()}, '\n'))
    if (Line.ltrim().starts_with("!$omp requires") && !Seen.insert(Line.trim()).second)
      std::fill_n(const_cast<char *>(Line.data()), Line.size(), ' ');
}

static bool hasModifiers(llvm::StringRef Arguments) {
  int Depth = 0;
  for (const char Next : Arguments) {
    Depth += (Next == '(') - (Next == ')');
    if (Depth < 0 || (Depth == 0 && Next == ':'))
      return Depth == 0;
  }
  return false;
}

// In `map(self%u)` or `map(closest)`, flang takes the name's start for a modifier. Names only point to their text.
bool withPlainMapItems(CharBlock Text, llvm::function_ref<bool()> Parse) {
  std::vector<std::pair<char *, char>> Changed;
  const llvm::Regex Clause("(default)?map *\\( *([a-z])");
  for (llvm::StringRef Line : llvm::split({Text.begin(), Text.size()}, '\n')) {
    if (!Line.ltrim().starts_with("!$omp"))
      continue;
    for (llvm::SmallVector<llvm::StringRef> Found; Clause.match(Line, &Found);) {
      char *Letter = const_cast<char *>(Found[2].data());
      Line = Line.drop_front(Letter - Line.data());
      if (Found[1].empty() && !hasModifiers(Line))
        Changed.emplace_back(Letter, std::exchange(*Letter, 'z'));
    }
  }
  const bool IsValid = Parse();
  for (auto [Letter, Original] : Changed)
    *Letter = Original;
  return IsValid;
}

static void addInsteadOfSubtracting(OmpClause &Clause) {
  auto *Reduction = std::get_if<OmpClause::Reduction>(&Clause.u);
  if (!Reduction)
    return;
  auto &Modifiers = std::get<0>(Reduction->v.t);
  using Operator = DefinedOperator::IntrinsicOperator;
  if (auto *Sign = Modifiers ? Unwrap<Operator>(Modifiers->back()) : nullptr)
    *Sign = *Sign == Operator::Subtract ? Operator::Add : *Sign;
}

static bool saysNothing(const OmpClause &Clause, llvm::omp::Directive Kind) {
  using llvm::omp::Directive;
  llvm::ArrayRef<Directive> Parts = llvm::omp::getLeafConstructsOrSelf(Kind);
  if (std::holds_alternative<OmpClause::Order>(Clause.u))
    return Parts.back() == Directive::OMPD_loop;
  static const llvm::Regex Hint("^allocate *\\( *omp_[a-z_]+_mem_alloc *:");
  return Parts.front() == Directive::OMPD_target && Hint.match(Clause.source.ToString());
}

void respellClauses(llvm::ArrayRef<Directive> Directives) {
  for (const Directive &It : Directives) {
    llvm::for_each(*It.Clauses, addInsteadOfSubtracting);
    It.Clauses->remove_if([&](const OmpClause &Clause) { return saysNothing(Clause, It.Kind); });
  }
}

} // namespace ferry
