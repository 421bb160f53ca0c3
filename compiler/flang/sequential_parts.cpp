// Keeps flang from having every thread run the statements beside a region's only construct.
//
//   !$omp target
//   x(1) = x(1) + 1        SPMD, so x(1) gains 128  ->  Generic
//   !$omp parallel do
//
// flang takes a kernel for a combined construct unless it finds a second OpenMP operation there. So
// this adds one that makes no code, at the end, when nothing will remove it.

#include "code.h"
#include "passes.h"

using namespace mlir;

namespace ferry {

constexpr StringLiteral Mark = "ferry.has_sequential_part";

static bool isView(Operation *Op) {
  return isa_and_present<hlfir::DeclareOp, hlfir::DesignateOp, fir::ConvertOp, fir::CoordinateOp,
                         fir::EmboxOp>(Op);
}

static bool writesBeyondLocals(Operation *Op) {
  if (!isa<hlfir::AssignOp, fir::StoreOp>(Op))
    return isa<fir::CallOp, hlfir::RegionAssignOp>(Op);
  Operation *Source = Op->getOperand(1).getDefiningOp();
  while (isView(Source))
    Source = Source->getOperand(0).getDefiningOp();
  return !isa_and_present<fir::AllocaOp>(Source);
}

static bool isWrittenWithin(Value Variable, Operation *Parallel) {
  return llvm::any_of(Variable.getUses(), [&](OpOperand &Use) {
    Operation *User = Use.getOwner();
    if (isView(User))
      return llvm::any_of(User->getResults(),
                          [&](Value It) { return isWrittenWithin(It, Parallel); });
    bool IsRead = isa<fir::LoadOp, omp::BlockArgOpenMPOpInterface>(User) ||
                  (isa<hlfir::AssignOp>(User) && Use.getOperandNumber() == 0);
    return Parallel->isProperAncestor(User) && !IsRead;
  });
}

static bool hasSequentialPart(omp::TargetOp Target) {
  SmallVector<Value> Locals;
  auto Received = cast<omp::BlockArgOpenMPOpInterface>(*Target).getMapBlockArgs();
  for (auto [Argument, Entry] : llvm::zip(Received, Target.getMapVars()))
    if (Entry.getDefiningOp<omp::MapInfoOp>().getMapCaptureType() ==
        omp::VariableCaptureKind::ByCopy)
      Locals.push_back(Argument);
  return Target.getRegion()
      .walk<WalkOrder::PreOrder>([&](Operation *Op) {
        if (isa<fir::AllocaOp>(Op))
          Locals.push_back(Op->getResult(0));
        auto Parallel = dyn_cast<omp::ParallelOp>(Op);
        auto IsShared = [&](Value It) { return isWrittenWithin(It, Op); };
        // In a combined loop each thread keeps its own copy of such a variable, as in C.
        if (writesBeyondLocals(Op) ||
            (Parallel && !isOneLoop(Parallel) && llvm::any_of(Locals, IsShared)))
          return WalkResult::interrupt();
        bool IsInner = Op->getDialect() == Target->getDialect() && !isa<omp::TeamsOp>(Op);
        return IsInner ? WalkResult::skip() : WalkResult::advance();
      })
      .wasInterrupted();
}

// The host only needs to know whether it has been given a loop's bounds, and crashes without them.
static bool lacksBounds(omp::TargetOp Target) {
  auto Received = cast<omp::BlockArgOpenMPOpInterface>(*Target).getHostEvalBlockArgs();
  return llvm::all_of(
      Received, [](Value It) { return llvm::all_of(It.getUsers(), llvm::IsaPred<omp::TeamsOp>); });
}

void findSequentialParts(ModuleOp Module) {
  bool IsHost = !cast<omp::OffloadModuleInterface>(*Module).getIsTargetDevice();
  for (omp::TargetOp Target : all<omp::TargetOp>(Module))
    if (IsHost ? lacksBounds(Target) : hasSequentialPart(Target))
      Target->setAttr(Mark, UnitAttr::get(Target.getContext()));
}

void showSequentialParts(ModuleOp Module) {
  for (omp::TargetOp Target : all<omp::TargetOp>(Module)) {
    if (!Target->removeAttr(Mark))
      continue;
    // Inside `teams`, which must stay the region's only construct.
    auto Teams = Target.getOps<omp::TeamsOp>();
    Region &Part = Teams.empty() ? Target.getRegion() : (*Teams.begin()).getRegion();
    Builder B(&Part.front().front());
    Value Zero = B.createIntegerConstant(B.Line, B.getI64Type(), 0);
    // With no use outside `distribute`, all threads of a region would reduce across the teams.
    bool Reduces = !Teams.empty() && (*Teams.begin()).getNumReductionVars() != 0;
    Value Use = Reduces ? B.cast(B.getI64Type(), Part.getArguments().back()) : Zero;
    B.make<omp::MapBoundsOp>(B.getType<omp::MapBoundsType>(), Use, Zero, Zero, Zero, false, Zero);
  }
}

} // namespace ferry
