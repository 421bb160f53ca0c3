// A team of one thread runs all its iterations under `schedule(static, 1)`.
//
// BUILD: %cc -O2 %s -o %t
// RUN: %t
// RUN: OMP_TARGET_OFFLOAD=disabled %t

#include "../Inputs/expect.h"

enum { CELLS = 101 };

int main(void) {
  int runs[CELLS] = {0};
  for (int threads = 1; threads <= 2; threads++) {
#pragma omp target teams distribute parallel for num_threads(threads) schedule(static, 1)
    for (int i = 0; i < CELLS; i++)
      runs[i]++;
#pragma omp target teams distribute parallel for simd thread_limit(threads) schedule(static, 1)    \
    dist_schedule(static, 30)
    for (long i = 0; i < CELLS; i++)
      runs[i]++;
#pragma omp target parallel for num_threads(threads) schedule(static, 1)
    for (int i = 0; i < CELLS; i++)
      runs[i]++;
  }
  for (int i = 0; i < CELLS; i++)
    EXPECT(runs[i] == 6);
}
