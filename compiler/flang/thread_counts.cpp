// Lets `num_teams` and `num_threads` have any kind of integer, as under `-fdefault-integer-8`.
//
//   !$omp target teams num_teams(2_8)    passed as it is, to a parameter of 32 bits  ->  converted

#include "code.h"
#include "passes.h"

using namespace mlir;

namespace ferry {

static void convert(MutableOperandRange Clause) {
  for (OpOperand &Count : Clause) {
    OpOperand *Source = &Count;
    // The host works some out, and the region receives them.
    if (auto Received = dyn_cast<BlockArgument>(Count.get()))
      if (auto Target = dyn_cast<omp::TargetOp>(Received.getOwner()->getParentOp())) {
        unsigned First = cast<omp::BlockArgOpenMPOpInterface>(*Target).getHostEvalBlockArgsStart();
        Source = &Target.getHostEvalVarsMutable()[Received.getArgNumber() - First];
        Received.setType(IntegerType::get(Target.getContext(), 32));
      }
    Builder B(Source->getOwner());
    Source->set(B.cast(B.getI32Type(), Source->get()));
  }
}

void convertThreadCounts(ModuleOp Module) {
  for (omp::TeamsOp Teams : all<omp::TeamsOp>(Module)) {
    convert(Teams.getNumTeamsLowerMutable());
    convert(Teams.getNumTeamsUpperMutable());
  }
  for (omp::ParallelOp Parallel : all<omp::ParallelOp>(Module))
    convert(Parallel.getNumThreadsMutable());
}

} // namespace ferry
