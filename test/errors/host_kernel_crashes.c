// A kernel that crashes on a host device is named. Any other crash stays as it was.
//
// REQUIRES: host
// BUILD: %cc -O1 -g %s -o %t
// RUN: ulimit -s 8192 -c 0
// RUN: not %t stack 2>&1 | FileCheck %s --check-prefixes=CHECK,STACK
// RUN: not %t null 2>&1 | FileCheck %s --check-prefixes=CHECK,NULL
// RUN: not %t worker 2>&1 | FileCheck %s --check-prefixes=CHECK,WORKER
// RUN: not --crash %t host 2>&1 | not grep omptarget
// CHECK: before

#include <omp.h>
#include <stdio.h>

static int descend(int depth) {
  volatile char frame[1024];
  frame[0] = 1;
  return depth == 0 ? 0 : descend(depth - 1) + frame[0];
}

int main(int argc, char **argv) {
  char way = argv[1][0];
  int *volatile null = 0, result = 0;
  puts("before");
  // STACK: error: {{.*}}host_kernel_crashes.c:[[@LINE+5]]: the kernel overflowed its stack on device 0
  // STACK-NEXT: OMP_STACKSIZE
  // NULL: error: {{.*}}host_kernel_crashes.c:[[@LINE+3]]: the kernel failed on device 0
  // NULL-NEXT: a bad access to memory, at the address 0x0
  // WORKER: error: a target region on a host device: the kernel failed
#pragma omp target map(result, null)
  if (way == 's') {
    result = descend(argc << 24);
  } else {
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == (way == 'w') && way != 'h')
      result = *null;
  }
  return result + *null;
}
