// Whichever call to the plugin fails while a thread is ahead of its constructs, the program gives the
// right result or stops and says why.
//
// REQUIRES: sim || cuda
// BUILD: %cc -O2 %s -o %t
// RUN: python3 %S/Inputs/fail_each_call.py %t | FileCheck %s

// CHECK: launch stopped
// CHECK: signal stopped
// CHECK: wait stopped
// CHECK: wait_for stopped

#include "Inputs/steps.h"
#include <ferry.h>

static void add(int *to, const int *from) {
#pragma omp target nowait depend(inout : to[0]) depend(in : from[0])
  *to += *from;
}

int main(void) {
  int *cells = llvm_omp_target_alloc_host(2 * sizeof(int), 0), values[2] = {1, 2};
  if (!cells)
    return 1;
#pragma omp target data map(alloc : cells[0 : 2])
  {
    step("plain");
    for (int i = 0; i < 2; i++) {
#pragma omp target firstprivate(values)
      cells[i] = values[i];
    }
    step("chains");
    add(cells, cells), add(cells + 1, cells + 1), add(cells, cells + 1);
#pragma omp target update from(cells[0 : 1]) nowait depend(inout : cells[0])
#pragma omp taskwait
    EXPECT(cells[0] == 6);
  }
  llvm_omp_target_free_host(cells, 0);
  step("end");
}
