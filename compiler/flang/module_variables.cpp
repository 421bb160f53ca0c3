// Lets other files know which of a module's variables are `declare target`. A .mod file does not say.
//
//   !$omp declare target(n)    ->    and also    external :: n$to
//
// A region in another file would get a copy of the host's `n`, and not the device's own.

#include "flang/Lower/Mangler.h"
#include "flang/Parser/parse-tree-visitor.h"
#include "flang/Semantics/scope.h"
#include "flang/Semantics/semantics.h"
#include "flang/Semantics/tools.h"
#include "passes.h"
#include "syntax.h"

using namespace Fortran;
using namespace Fortran::parser;
using semantics::Scope;
using semantics::Symbol;

namespace {

constexpr llvm::StringLiteral To = "$to", Link = "$link";

struct Marker {
  template <class Node> bool Pre(Node &) { return true; }
  template <class Node> void Post(Node &) {}
  bool Pre(InterfaceBlock &) { return false; }

  bool Pre(OpenMPDeclareTargetConstruct &Directive) {
    Source = Directive.source;
    return IsInside = true;
  }
  void Post(OpenMPDeclareTargetConstruct &) { IsInside = false; }
  bool Pre(OmpClause::Link &) { return IsLinked = true; }
  void Post(OmpClause::Link &) { IsLinked = false; }

  void Post(Name &Item) {
    if (IsInside)
      Marks.insert(Item.ToString() + (IsLinked ? Link : To).str());
  }

  bool IsInside = false, IsLinked = false;
  CharBlock Source;
  std::set<std::string> Marks;
};

using Clause = mlir::omp::DeclareTargetCaptureClause;

std::optional<Clause> clauseOf(const Symbol &Variable) {
  const Symbol *Block = semantics::FindCommonBlockContaining(Variable);
  auto Has = [&](llvm::StringRef Mark) {
    std::string Text = (Block ? *Block : Variable).name().ToString() + Mark.str();
    return Variable.owner().find(CharBlock(Text)) != Variable.owner().end();
  };
  if (!Variable.owner().IsModule() || !Variable.has<semantics::ObjectEntityDetails>())
    return std::nullopt;
  return Has(Link) ? Clause::link : Has(To) ? std::optional(Clause::to) : std::nullopt;
}

} // namespace

void ferry::markModuleVariables(Program &Whole) {
  for (ProgramUnit &Unit : Whole.v) {
    auto *Found = std::get_if<common::Indirection<Module>>(&Unit.u);
    if (!Found)
      continue;
    auto &Part = std::get<SpecificationPart>(Found->value().t);
    Marker Visitor;
    Walk(Part, Visitor);
    // Names only point to their text.
    static std::list<std::string> Kept;
    std::list<Name> Names;
    for (const std::string &Mark : Visitor.Marks)
      Names.push_back({CharBlock(Kept.emplace_back(Mark))});
    if (Names.empty())
      continue;
    OtherSpecificationStmt Marks(common::Indirection(ExternalStmt(std::move(Names))));
    std::get<std::list<DeclarationConstruct>>(Part.t).emplace_back(
        SpecificationConstruct(statement(std::move(Marks), Visitor.Source)));
  }
}

void ferry::shareModuleVariables(Scope &Within) {
  if (isRegion(Within))
    for (auto &Entry : Within)
      if (Symbol &Variable = *Entry.second; clauseOf(Variable.GetUltimate()))
        shareUnlessNamed(Variable);
  llvm::for_each(Within.children(), shareModuleVariables);
}

void ferry::declareModuleVariables(const Scope &Global, mlir::ModuleOp Code) {
  for (const Scope &Unit : Global.children())
    for (const auto &[Name, Variable] : Unit) {
      std::optional<Clause> How = clauseOf(*Variable);
      if (!How)
        continue;
      const Symbol *Block = semantics::FindCommonBlockContaining(*Variable);
      auto Found = Code.lookupSymbol<mlir::omp::DeclareTargetInterface>(
          Block ? semantics::GetCommonBlockObjectName(*Block, Global.context().underscoring())
                : lower::mangle::mangleName(*Variable));
      if (Found && !Found.isDeclareTarget())
        Found.setDeclareTarget(mlir::omp::DeclareTargetDeviceType::any, *How, false);
    }
}
