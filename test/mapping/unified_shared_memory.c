// Memory from malloc needs HMM or ATS on a real GPU, so this uses managed memory for the kernels.
//
// BUILD: %cc -fopenmp-version=52 %s -o %t
// RUN: %t

#include "../Inputs/expect.h"
#include <ferry.h>

#pragma omp requires unified_shared_memory

int global = 5;
#pragma omp declare target link(global)

int main(void) {
  int device = omp_get_default_device();
  int *shared = llvm_omp_target_alloc_shared(4 * sizeof(int), device);
  int **address = llvm_omp_target_alloc_shared(sizeof(int *), device);
  shared[0] = 1;

  // Nothing is copied: `to` does not keep the kernel's write from the host.
#pragma omp target map(to : shared[0 : 4])
  shared[0] = 2, *address = &global;
  EXPECT(shared[0] == 2 && *address == &global);
  EXPECT(omp_get_mapped_ptr(shared, device) == shared);

  // But `close` asks for a copy near the device.
#pragma omp target map(close, to : shared[0 : 4])
  shared[0] = 3;
  EXPECT(shared[0] == 2);
#pragma omp target map(close, tofrom : shared[0 : 4])
  shared[0] = 4;
  EXPECT(shared[0] == 4);
}
