// Puts a thread's copy of an array of fixed size on its stack, and so each small temporary.
//
//   !$omp parallel do private(t)    t = malloc(24) ... free(t)  ->  t = alloca
//
// flang does the first itself when it knows that the code is for a GPU, which `action.cpp` hides from it.

#include "code.h"
#include "passes.h"

using namespace mlir;

namespace ferry {

static void replace(fir::AllocMemOp Heap) {
  Builder B(Heap);
  Heap.replaceAllUsesWith(B.cast(Heap.getType(), B.createTemporary(B.Line, Heap.getInType())));
  Heap.erase();
}

static void move(Type Variable, Region &Start, Region &End) {
  auto Kind = dyn_cast<fir::BoxType>(fir::unwrapRefType(Variable));
  auto Array = Kind ? dyn_cast<fir::SequenceType>(Kind.getEleTy()) : nullptr;
  if (!Array || fir::hasDynamicSize(Array))
    return;
  Start.walk(replace);
  End.walk([](fir::FreeMemOp Free) { Free.erase(); });
  if (!isa<fir::RecordType>(Array.getEleTy())) {
    End.dropAllReferences();
    End.getBlocks().clear();
  }
}

void putCopiesOnStack(ModuleOp Module) {
  for (auto Recipe : Module.getOps<omp::PrivateClauseOp>())
    move(Recipe.getType(), Recipe.getInitRegion(), Recipe.getDeallocRegion());
  for (auto Recipe : Module.getOps<omp::DeclareReductionOp>())
    move(Recipe.getType(), Recipe.getInitializerRegion(), Recipe.getCleanupRegion());
}

void putTemporariesOnStack(ModuleOp Module) {
  constexpr int64_t MostElements = 256;
  for (auto Free : all<fir::FreeMemOp>(Module)) {
    Operation *Source = Free.getHeapref().getDefiningOp();
    while (isa_and_present<fir::BoxAddrOp, fir::ConvertOp, fir::DeclareOp, fir::EmboxOp>(Source))
      Source = Source->getOperand(0).getDefiningOp();
    auto Heap = dyn_cast_if_present<fir::AllocMemOp>(Source);
    auto Array = Heap ? dyn_cast<fir::SequenceType>(Heap.getInType()) : nullptr;
    if (Array && !fir::hasDynamicSize(Array) && fir::isa_trivial(Array.getEleTy()) &&
        Array.getConstantArraySize() <= MostElements && Heap->getBlock() == Free->getBlock()) {
      replace(Heap);
      Free.erase();
    }
  }
}

} // namespace ferry
