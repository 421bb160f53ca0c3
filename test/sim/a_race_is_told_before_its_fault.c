// Each thread moves a pointer that all share, so it leaves the array.
//
// REQUIRES: sim
// BUILD: %cc -O0 %s -o %t
// RUN: not %ferry run --check %t 2>&1 | FileCheck %s

// CHECK: omptarget error: {{.*}} a data race on
// CHECK: omptarget error: {{.*}} the kernel failed
// CHECK: omptarget check: 1 error

#include <omp.h>

int main(void) {
  int cells[128], *cell = cells;
#pragma omp target teams num_teams(1) map(cell[0 : 128])
#pragma omp parallel num_threads(128)
  {
    cell += omp_get_thread_num();
    *cell = 1;
  }
}
