// A fault names the region and the pointer that was never mapped, and nothing falls back.
//
// REQUIRES: gpu
// BUILD: %cc %s -o %t
// RUN: not env OMP_TARGET_OFFLOAD=default %t 2>&1 | FileCheck %s

#include <stdio.h>

int main(void) {
  int *forgotten = (int *)0x7000dead0000, result = 0;
#pragma omp target map(from : result)
  result = *forgotten;
  // CHECK: omptarget error: {{.*}}kernel_fault.c:[[@LINE-2]]: the kernel failed on device 0
  // CHECK: forgotten (0x7000dead0000) leads to no mapped data
  printf("went on with %d\n", result);
  // CHECK-NOT: went on
}
