// Threads ask at once for ever more team-shared memory for one kernel, beyond the driver's default.
//
// REQUIRES: cuda
// BUILD: %cc -O1 %s -o %t
// RUN: %t

#include "../Inputs/expect.h"

enum { THREADS = 8, ROUNDS = 100, DEFAULT_LIMIT = 48 << 10 };

int main(void) {
  int launches = 0;
#pragma omp parallel num_threads(THREADS) reduction(+ : launches)
  for (int round = 0; round < ROUNDS; round++) {
    int bytes = DEFAULT_LIMIT + 16 * (round * THREADS + omp_get_thread_num());
#pragma omp barrier
#pragma omp target map(launches) ompx_dyn_cgroup_mem(bytes)
    launches += ((volatile char *)llvm_omp_target_dynamic_shared_alloc())[bytes - 1] = 1;
  }
  EXPECT(launches == THREADS * ROUNDS);
}
