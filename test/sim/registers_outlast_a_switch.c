// A thread can be suspended at any load or store, and keeps all that it holds in registers.
//
// REQUIRES: sim
// BUILD: %cc -O2 %s -o %t
// RUN: %t | FileCheck %s
// RUN: env FERRY_SIM_SEED=1 %t | FileCheck %s
// CHECK: {{^}}0 wrong

#include <stdio.h>

enum { THREADS = 64, STEPS = 50, LANES = 16 };
typedef double Vector __attribute__((ext_vector_type(LANES)));

static Vector terms[STEPS], sums[THREADS];

int main(void) {
  for (int step = 0; step < STEPS; step++)
    for (int lane = 0; lane < LANES; lane++)
      terms[step][lane] = step + lane;

#pragma omp target parallel for num_threads(THREADS) map(to : terms) map(from : sums)
  for (int thread = 0; thread < THREADS; thread++) {
    Vector sum = thread;
    for (int step = 0; step < STEPS; step++)
      sum += terms[step];
    sums[thread] = sum;
  }

  int wrong = 0;
  for (int thread = 0; thread < THREADS; thread++)
    for (int lane = 0; lane < LANES; lane++)
      wrong += sums[thread][lane] != thread + STEPS * (STEPS - 1) / 2 + STEPS * lane;
  printf("%d wrong\n", wrong);
}
