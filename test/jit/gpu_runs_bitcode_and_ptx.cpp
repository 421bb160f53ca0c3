// Images that were built for an older GPU are compiled for the one that is here: bitcode by LLVM
// and the driver, and PTX by the driver alone.
//
// REQUIRES: cuda
// BUILD: %ferry c++ --for sm_75 -O2 -fopenmp-target-jit %s -o %t.bitcode
// BUILD: %ferry c++ --for sm_75 -O2 -Xoffload-linker --lto-emit-asm %s -o %t.ptx
// RUN: rm -rf %t.cache
// RUN: env XDG_CACHE_HOME=%t.cache FERRY_LLVM_BIN=%t.absent %t.ptx | FileCheck %s
// RUN: env FERRY_LLVM_BIN=%t.absent not %t.bitcode 2>&1 | FileCheck %s --check-prefix=NO-TOOL
// RUN: %if llc %{ env XDG_CACHE_HOME=%t.cache %t.bitcode | FileCheck %s %}
// NO-TOOL: `llc` is needed for bitcode images

#include <cmath>
#include <cstdio>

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
  fflush(stdout);

#pragma omp target
  {
#ifdef __NVPTX__
    // CHECK: on the GPU
    printf("on the GPU\n");
#endif
  }
}
