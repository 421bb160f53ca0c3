// Tells a schedule that the program asks for from a GPU's default.
//
//   #pragma omp for schedule(static, 1)    ->    schedule(monotonic: static, 1)
//
// The two mean the same. But clang emits the first also where there is no clause, and only there may
// a pass choose the order of a thread's iterations.

#include "action.h"
#include "clang/AST/OpenMPClause.h"
#include "clang/AST/StmtOpenMP.h"

using namespace clang;

namespace {

struct Marker : Visitor {
  using Visitor::Visitor;

  bool VisitOMPExecutableDirective(OMPExecutableDirective *Directive) override {
    for (const auto *Old : Directive->getClausesOfKind<OMPScheduleClause>()) {
      if (!IsForGpu || Old->getScheduleKind() != OMPC_SCHEDULE_static ||
          Old->getFirstScheduleModifier() != OMPC_SCHEDULE_MODIFIER_unknown)
        continue;
      auto &Clause = const_cast<OMPScheduleClause &>(*Old);
      Clause = OMPScheduleClause(Clause.getBeginLoc(), Clause.getLParenLoc(),
                                 Clause.getScheduleKindLoc(), Clause.getCommaLoc(),
                                 Clause.getEndLoc(), OMPC_SCHEDULE_static, Clause.getChunkSize(),
                                 Clause.getPreInitStmt(), OMPC_SCHEDULE_MODIFIER_monotonic,
                                 Clause.getBeginLoc(), OMPC_SCHEDULE_MODIFIER_unknown, {});
    }
    return true;
  }
};

const FrontendPluginRegistry::Add<Action<Marker>> Registration("ferry-schedules", "");

} // namespace
