// Notes in each loop's body how its iterations are to be shared out, which flang drops for a device.
//
//   !$omp do schedule(static, 4)    body  ->  ferry.schedule(0, 4, waits); body
//
// `device/repair/fortran_schedules.rs` passes that to the device runtime, and says what the numbers mean.

#include "code.h"
#include "passes.h"

using namespace mlir;

namespace ferry {

enum Chunk : int8_t { Open = 0, EvenShare = -1, All = -2 };

static bool needsBarrier(omp::WsloopOp Loop) {
  // The end of a region has its own.
  Operation *Next = Loop->getNextNode();
  bool EndsRegion =
      isa_and_present<omp::TerminatorOp>(Next) && isa<omp::ParallelOp>(Loop->getParentOp());
  return !Loop.getNowait() && !EndsRegion;
}

static void note(omp::LoopNestOp Nest) {
  SmallVector<omp::LoopWrapperInterface> Wrappers;
  Nest.gatherWrappers(Wrappers);
  Builder B(Wrappers.back());
  auto Number = [&](int64_t It) { return B.createIntegerConstant(B.Line, B.getI64Type(), It); };
  auto GivenOr = [&](Value Given, Chunk Otherwise) {
    return Given ? B.cast(B.getI64Type(), Given) : Number(Otherwise);
  };
  Value OfTeams, OfThreads;
  bool Waits = false;
  for (Operation *Wrapper : Wrappers) {
    if (auto Teams = dyn_cast<omp::DistributeOp>(Wrapper))
      OfTeams = GivenOr(Teams.getDistScheduleChunkSize(),
                        Teams.getDistScheduleStatic() ? EvenShare : Open);
    if (auto Threads = dyn_cast<omp::WsloopOp>(Wrapper)) {
      bool IsStatic = Threads.getScheduleKind() == omp::ClauseScheduleKind::Static;
      OfThreads = Threads.getOrdered()
                      ? Number(All)
                      : GivenOr(Threads.getScheduleChunk(), IsStatic ? EvenShare : Open);
      Waits = needsBarrier(Threads);
    }
  }
  if (!OfTeams && !OfThreads)
    return;
  Value Arguments[] = {GivenOr(OfTeams, Open), GivenOr(OfThreads, Open), Number(Waits)};
  B.setInsertionPointToStart(&Nest.getRegion().front());
  B.call("ferry.schedule", {}, Arguments);
}

// The host's own version of such a loop has one team, and flang's code for the clause loses iterations.
static void dropFromSharedLoops(ModuleOp Module) {
  for (omp::DistributeOp Teams : all<omp::DistributeOp>(Module))
    if (Teams->getParentOfType<omp::TargetOp>() && !Teams.getOps<omp::WsloopOp>().empty()) {
      Teams.setDistScheduleStatic(false);
      Teams.getDistScheduleChunkSizeMutable().clear();
    }
}

void noteSchedules(ModuleOp Module) {
  if (!cast<omp::OffloadModuleInterface>(*Module).getIsTargetDevice())
    return dropFromSharedLoops(Module);
  for (omp::LoopNestOp Nest : all<omp::LoopNestOp>(Module))
    if (runsOnDevice(Nest))
      note(Nest);
}

} // namespace ferry
