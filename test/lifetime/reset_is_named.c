// A construct after cudaDeviceReset says so, whether or not another library has started afresh.
//
// REQUIRES: cuda
// BUILD: %cc -O1 -g %s -o %t
// RUN: not %t 2>&1 | FileCheck %s
// RUN: not %t afresh 2>&1 | FileCheck %s

#include "../Inputs/cuda_driver.h"

int main(int argc, char **argv) {
  int count = 0;
  for (int round = 0; round < 2; round++) {
    // CHECK: error: {{.*}}reset_is_named.c:[[@LINE+1]]: {{.*}} the program has reset the GPU
#pragma omp target map(count)
    count++;
    EXPECT(count == 1);
    CUDA(cuDevicePrimaryCtxReset_v2, (int), 0);
    if (argc > 1)
      use_primary_context();
  }
}
