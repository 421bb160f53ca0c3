// Tells the host runtime of the gaps between an item's elements.
//
//   target update to(a(1:1, :, :))    m*l elements from a(1,1,1)  ->  counts 1, m, l, and their strides
//   real :: x(:); map(x)              n elements from x(1)        ->  count n, and its stride
//
// The old item stays, empty, for its descriptor.

#include "items.h"
#include "passes.h"

using namespace mlir;

namespace ferry {

void passStrides(ModuleOp Module) {
  for (Operation *Construct : constructs(Module))
    for (Item It : itemsOf(Construct)) {
      bool MayBeFace =
          isa<omp::TargetUpdateOp>(Construct) && isSection(It) && It.getBounds().size() > 1;
      if (!(MayBeFace || mayBeStrided(It)) || !It.getMembers().empty() || isEmpty(It))
        continue;
      Builder B(It);
      if (Value Box = describe(B, It)) {
        boundWhole(B, It, Box);
        appendStrided(Construct, It, Box);
        makeEmpty(It);
      }
    }
}

} // namespace ferry
