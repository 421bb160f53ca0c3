// Only the math library is NVIDIA's. The installation here is Ferry's without its copy of CUDA.
//
// REQUIRES: sim, nvptx
// UNSUPPORTED: system-cuda
// BUILD: rm -rf %t.tree && mkdir -p %t.tree/bin && cp %ferry %t.tree/bin && ln -s %lib %t.tree
// BUILD: env -u CUDA_HOME -u CUDA_PATH %t.tree/bin/ferry cc --for sim -O2 %s -o %t
// BUILD: env -u CUDA_HOME -u CUDA_PATH %t.tree/bin/ferry cc --for sim -DMATH %s -lm -o %t.math
// BUILD: env -u CUDA_HOME -u CUDA_PATH %t.tree/bin/ferry fc --for sim %S/fortran_runs.f90 -o %t.f
// RUN: %t | FileCheck %s
// RUN: %t.f | FileCheck %S/fortran_runs.f90
// RUN: not %t.math 2>&1 | FileCheck %s --check-prefix=MATH
// RUN: not %cc -fno-offload-lto %s 2>&1 | FileCheck %s --check-prefix=NO-LTO
//
// MATH: omptarget error: {{.*}} __nv_cbrt
// MATH-NEXT: The math library is CUDA's libdevice. Set CUDA_HOME
// NO-LTO: the simulator runs bitcode, and -fno-offload-lto would leave none

#include <math.h>
#include <stdio.h>

int main(void) {
  double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < 1000; i++) {
#ifdef MATH
    sum += cbrt(i);
#else
    sum += i;
#endif
  }
  // CHECK: sum 499500
  printf("sum %.0f\n", sum);
}
