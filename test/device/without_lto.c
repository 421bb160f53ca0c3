// Without LTO each object carries part of the runtime, and they share its state.
//
// The simulator needs LTO.
// REQUIRES: cuda
// BUILD: %cc -fno-offload-lto -O0 -c %S/Inputs/orphan.c -o %t.O0.o
// BUILD: %cc -fno-offload-lto -O2 -c %S/Inputs/orphan.c -o %t.O2.o
// BUILD: %cc -fno-offload-lto -O2 %s %t.O0.o -o %t.mixed
// BUILD: %cc -fno-offload-lto -O2 %s %t.O2.o -o %t.optimised
// RUN: %t.mixed
// RUN: %t.optimised
//
// BUILD: %cc -fno-offload-lto -O0 %S/execution_modes.c -o %t.modes.O0
// BUILD: %cc -fno-offload-lto -O1 %S/execution_modes.c -o %t.modes.O1
// BUILD: %cc -fno-offload-lto -O2 %S/levels_and_controls.c -o %t.levels
// BUILD: %cc -fno-offload-lto -O3 %S/locks_and_tasks.c -o %t.locks
// BUILD: %cc -fno-offload-lto -O2 -fopenmp-version=52 %S/worksharing.c -o %t.loops
// BUILD: %cxx -fno-offload-lto -O3 %S/reductions.cpp -o %t.reductions
// RUN: for test in modes.O0 modes.O1 levels locks loops reductions; do %t.$test || exit; done

#include "expect.h"

void share_out(int count, int *levels);
#pragma omp declare target(share_out)

int main(void) {
  int levels[50] = {0};
#pragma omp target parallel num_threads(20) map(levels)
  share_out(COUNT(levels), levels);
#pragma omp target thread_limit(VARIABLE(64)) map(levels)
  {
    share_out(COUNT(levels), levels);
#pragma omp parallel num_threads(7)
    share_out(COUNT(levels), levels);
  }
  for (int i = 0; i < COUNT(levels); i++)
    EXPECT(levels[i], 120 + 1 + 107);
  return failures;
}
