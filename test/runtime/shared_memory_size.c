// LIBOMPTARGET_SHARED_MEMORY_SIZE gives team memory to a kernel that has no clause for it.
//
// REQUIRES: gpu
// BUILD: %cc -O1 %s -o %t
// RUN: env LIBOMPTARGET_SHARED_MEMORY_SIZE=4K %t

#include "../Inputs/expect.h"

int main(void) {
  int seen = 0;
#pragma omp target parallel num_threads(2) map(from : seen)
  {
    int *shared = llvm_omp_target_dynamic_shared_alloc();
    if (omp_get_thread_num() == 1)
      shared[1023] = 7;
#pragma omp barrier
    if (omp_get_thread_num() == 0)
      seen = shared[1023];
  }
  EXPECT(seen == 7);
}
