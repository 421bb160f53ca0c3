// Has a kernel reach the host's own `declare target` variables under unified shared memory.
//
//   !$omp declare target(g)    ->    !$omp declare target link(g)
//
// flang gives each a pointer to the host's, as for `link`, and then takes that pointer for the variable.
// In a file without regions it also forgets the `requires` directive.

#include "flang/Semantics/scope.h"
#include "passes.h"

using namespace mlir;
using namespace Fortran::semantics;

namespace ferry {

static bool requiresUnifiedMemory(const Scope &Unit) {
  const auto *Details = Unit.symbol() ? Unit.symbol()->detailsIf<ModuleDetails>() : nullptr;
  return Details && Details->ompRequires() &&
         Details->ompRequires()->test(llvm::omp::Clause::OMPC_unified_shared_memory);
}

void linkUnifiedVariables(const Scope &Global, ModuleOp Module) {
  constexpr omp::ClauseRequires Unified = omp::ClauseRequires::unified_shared_memory;
  auto Offloading = cast<omp::OffloadModuleInterface>(*Module);
  if (llvm::any_of(Global.children(), requiresUnifiedMemory))
    Offloading.setRequires(Offloading.getRequires() | Unified);
  if (!omp::bitEnumContainsAll(Offloading.getRequires(), Unified))
    return;
  for (fir::GlobalOp Variable : Module.getOps<fir::GlobalOp>())
    if (auto It = cast<omp::DeclareTargetInterface>(*Variable); It.isDeclareTarget())
      It.setDeclareTarget(It.getDeclareTargetDeviceType(), omp::DeclareTargetCaptureClause::link,
                          It.getDeclareTargetAutomap());
}

} // namespace ferry
