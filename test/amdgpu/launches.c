// Dynamic LDS, output and a stack that the compiler cannot measure, on each version of ROCm.
//
// REQUIRES: host
// BUILD: %S/Inputs/build_with_twin.sh %ferry cc gfx90a %t -O1 %s
// RUN: for rocm in 5 6 7; do \
// RUN:   HIP_STAND_IN_TRACE=1 %S/Inputs/on_stand_in.sh $rocm %t.twin %t 2>&1 | FileCheck %s || exit; done
// RUN: LIBOMPTARGET_STACK_SIZE=32K %S/Inputs/on_stand_in.sh 6 %t.twin %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=CUT
// CUT: omptarget warning: {{.*}} HIP may cut its stack from 32768 bytes to 16384

#include <ferry.h>
#include <stdio.h>

static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

int main(int count, char **arguments) {
  // CHECK: GPU 1 runs {{.*}}_main_l[[@LINE+2]], stack {{8[2-9][0-9][0-9]$}}
  // CHECK-NEXT: team of 64, sum 2016, fibonacci 55
#pragma omp target teams num_teams(1) thread_limit(64) ompx_dyn_cgroup_mem(256) device(1)
#pragma omp parallel num_threads(64)
  {
    int *shared = llvm_omp_target_dynamic_shared_alloc(), sum = 0;
    shared[omp_get_thread_num()] = omp_get_thread_num();
#pragma omp barrier
    for (int i = 0; i < 64; i++)
      sum += shared[i];
#pragma omp masked
    printf("team of %d, sum %d, fibonacci %d\n", omp_get_num_threads(), sum, fibonacci(count + 9));
  }
}
