// Bitcode that was built for an older GPU is compiled for the one that is here, once.
//
// REQUIRES: cuda, llc
// BUILD: %ferry c++ --for sm_75 -O2 -fopenmp-target-jit %s -o %t
// BUILD: %ferry c++ --for sim,sm_75 -O0 -g %s -o %t.debug
// RUN: rm -rf %t.cache
// RUN: env XDG_CACHE_HOME=%t.cache %t | FileCheck %s
// RUN: ls -i %t.cache/ferry/*.image > %t.entries
// RUN: env XDG_CACHE_HOME=%t.cache %t | FileCheck %s
// RUN: ls -i %t.cache/ferry/*.image | diff - %t.entries
// RUN: env XDG_CACHE_HOME=%t.cache %t.debug | FileCheck %s
// RUN: env FERRY_LLVM_BIN=%t.absent not %t 2>&1 | FileCheck %s --check-prefix=NO-TOOL
// NO-TOOL: `llc` is needed for bitcode images

#include <cmath>
#include <cstdio>
#include <omp.h>

#pragma omp begin declare target
struct Scale {
  double factor;
  Scale() : factor(std::cbrt(*(volatile double *)&cube)) {}
  static inline double cube = 27;
} scale;
#pragma omp end declare target

int main() {
  double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < 100000; i++)
    sum += scale.factor * i;
  // CHECK: sum 14999850000
  printf("sum %.0f\n", sum);
  // CHECK: device GPU-
  printf("device %s\n", omp_get_uid_from_device(0));
  fflush(stdout);

#pragma omp target
  {
#ifdef __NVPTX__
    // CHECK: on the GPU
    printf("on the GPU\n");
#endif
  }
}
