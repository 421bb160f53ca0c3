// Which device runs a bitcode image depends on what it was built for.
//
// REQUIRES: sim
// BUILD: %ferry cc --for sm_80 -fopenmp-target-jit -O1 %s -o %t.gpu
// BUILD: %ferry cc --for sim,sm_80,host -O1 %s -o %t.all
//
// A GPU program gets the simulator only by asking.
// RUN: env CUDA_VISIBLE_DEVICES=-1 %ferry run --on sim %t.gpu | FileCheck %s --check-prefix=GPU
// RUN: env -u FERRY_ON -u OMP_TARGET_OFFLOAD CUDA_VISIBLE_DEVICES=-1 %t.gpu \
// RUN:   | FileCheck %s --check-prefix=CPU
// RUN: env -u FERRY_ON CUDA_VISIBLE_DEVICES=-1 %t.all | FileCheck %s --check-prefix=GPU
// RUN: %ferry run --on host %t.all | FileCheck %s --check-prefix=CPU
// GPU: warps of 32
// CPU: warps of 0

#include <stdio.h>

int main(void) {
  int lanes = -1;
#pragma omp target map(lanes)
  {
#ifdef __NVPTX__
    lanes = __nvvm_read_ptx_sreg_warpsize();
#else
    lanes = 0;
#endif
  }
  printf("warps of %d\n", lanes);
}
