// A kernel that fails after its thread has gone on is named, or else the setting that names it is.
//
// REQUIRES: sim || cuda
// BUILD: %cc -O2 -g %s -o %t
// RUN: not %t alone 2>&1 | FileCheck %s --check-prefix=ALONE --implicit-check-not=after
// RUN: not %t several 2>&1 | FileCheck %s --check-prefix=SEVERAL --implicit-check-not=after
// RUN: FERRY_WAIT=on not %t several 2>&1 | FileCheck %s --check-prefix=ALONE
// RUN: not %t task 2>&1 | FileCheck %s --check-prefix=TASK --implicit-check-not=after

#include <stdio.h>

int main(int argc, char **argv) {
  int cells[4] = {0}, *null = NULL;
#pragma omp target enter data map(to : cells)
  puts("before");
  // ALONE: before
  // SEVERAL: error: a kernel failed on device 0
  // SEVERAL: one of 2 regions that were not waited for
  if (argv[1][0] == 's') {
    // SEVERAL-NEXT: faults_name_their_region.c:[[@LINE+1]]
#pragma omp target
    cells[0]++;
  }
  if (argv[1][0] == 't') {
    // TASK: error: {{.*}}faults_name_their_region.c:[[@LINE+1]]: the kernel failed on device 0
#pragma omp target nowait
    null[argc] = 1;
#pragma omp taskwait
  }
  // SEVERAL-NEXT: faults_name_their_region.c:[[@LINE+2]]
  // ALONE: error: {{.*}}faults_name_their_region.c:[[@LINE+1]]: the kernel failed on device 0
#pragma omp target
  null[argc] = cells[0];
  // SEVERAL-NEXT: FERRY_WAIT=on
  // ALONE: null is null
  puts("after");
}
