// A fault names the region and the pointer that was never mapped, and nothing falls back.
//
// REQUIRES: gpu
// BUILD: %cc %s -o %t
// BUILD: %cc -g0 %s -o %t.nameless
// RUN: not env OMP_TARGET_OFFLOAD=default %t 2>&1 | FileCheck %s
// RUN: not %t.nameless 2>&1 | FileCheck %s --check-prefix=NAMELESS

// NAMELESS: argument {{.}}: not mapped
// NAMELESS: with -g

#include <stdio.h>

int main(void) {
  int *forgotten = (int *)0x7000dead0000, result = 0;
#pragma omp target map(from : result)
  result = *forgotten;
  // CHECK: omptarget error: {{.*}}kernel_fault.c:[[@LINE-2]]: the kernel failed on device 0
  // CHECK: kernel __omp_offloading_{{.*}}_main_l[[@LINE-3]] with [1,1,1] blocks and [{{.*}}] threads
  // CHECK-DAG: result: 0x{{.*}}..0x{{.*}} mapped to 0x
  // CHECK-DAG: forgotten: not mapped
  // CHECK: forgotten (0x7000dead0000) leads to no mapped data
  printf("went on with %d\n", result);
  // CHECK-NOT: went on
}
