// A program with LLVM 22's own device runtime runs, prints through the driver, and calls the host.
//
// REQUIRES: nvptx, llvm22-gpu
// BUILD: %clang22_gpu -O2 %s -o %t
// RUN: export FERRY_ON=%device
// RUN: %t | FileCheck %s
// The simulator lets a lane run ahead of the others of its warp.
// RUN: for seed in $(seq 12); do FERRY_SIM_SEED=$seed %t | FileCheck %s || exit; done
// RUN: not %t stray 2>&1 | FileCheck %s --check-prefix=STRAY

#include "../Inputs/expect.h"

#pragma omp begin declare target
unsigned long long __llvm_omp_host_call(void *function, void *data, size_t bytes)
#ifdef __NVPTX__
    ;
#else
{
  abort();
}
#endif
#pragma omp end declare target

static unsigned long long sum(int *numbers) {
  unsigned long long total = 0;
  for (int i = 1; i <= numbers[0]; i++)
    total += numbers[i];
  return total;
}

int main(int count, char **arguments) {
  // STRAY: omptarget error: a kernel calls 0x10, which is not a function on the host
  unsigned long function = count > 1 ? 16 : (unsigned long)sum;
  int right = 0;
#pragma omp target teams distribute parallel for map(right)
  for (int thread = 0; thread < 200; thread++) {
    int numbers[64] = {thread % 60};
    for (int i = 1; i <= numbers[0]; i++)
      numbers[i] = i;
    size_t bytes = (numbers[0] + 1) * sizeof(int);
#pragma omp atomic
    right +=
        __llvm_omp_host_call((void *)function, numbers, bytes) == numbers[0] * (numbers[0] + 1) / 2;
  }
  // CHECK: 200 of 200, 1.50
#pragma omp target
  printf("%d of %s, %.2f\n", right, "200", 1.5);
}
