#include "syntax.h"
#include "flang/Parser/parse-tree-visitor.h"

using namespace Fortran::parser;

namespace {

struct Finder {
  template <class Node> bool Pre(Node &) { return true; }
  template <class Node> void Post(Node &) {}
  bool Pre(Expr &) { return false; }
  bool Pre(OmpEndDirective &) { return false; }
  bool Pre(OmpEndLoopDirective &) { return false; }

  bool Pre(SpecificationPart &Part) {
    Open.back().Declarations = &Part;
    return false;
  }

  bool Pre(ExecutableConstruct &Construct) {
    Open.push_back({&Construct, {}, nullptr, {}, {}});
    return true;
  }

  // The first are the construct's own. `sections` and a metadirective have more inside.
  bool Pre(OmpClauseList &Clauses) {
    if (!Open.back().Clauses)
      Open.back().Clauses = &Clauses.v;
    return false;
  }

  void Post(OmpDirectiveName &Name) {
    CharBlock WithSentinel(Name.source.begin() - std::strlen("!$omp "), Name.source.end());
    if (Open.back().Source.empty())
      Open.back() = {Open.back().Construct, Name.v, nullptr, WithSentinel, {}};
  }

  void Post(ExecutableConstruct &) {
    ferry::Directive Ended = Open.back();
    Open.pop_back();
    if (!Ended.Clauses)
      return;
    for (const ferry::Directive &Outer : Open)
      if (Outer.Clauses)
        Ended.Around.push_back(Outer.Clauses);
    Ended.Declarations = Open.front().Declarations;
    Found.push_back(Ended);
  }

  // The outermost stands for what lies outside all constructs.
  std::vector<ferry::Directive> Open{1}, Found;
};

} // namespace

std::vector<ferry::Directive> ferry::findDirectives(Program &Whole) {
  Finder Visitor;
  Walk(Whole, Visitor);
  return Visitor.Found;
}

std::list<OmpObject> *ferry::itemsOf(OmpClause &Clause) {
  if (auto *Map = std::get_if<OmpClause::Map>(&Clause.u))
    return &std::get<OmpObjectList>(Map->v.t).v;
  if (auto *To = std::get_if<OmpClause::To>(&Clause.u))
    return &std::get<OmpObjectList>(To->v.t).v;
  if (auto *From = std::get_if<OmpClause::From>(&Clause.u))
    return &std::get<OmpObjectList>(From->v.t).v;
  return nullptr;
}
