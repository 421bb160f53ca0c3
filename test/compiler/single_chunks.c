// A loop in chunks of one has no loop inside each chunk, which LLVM would unroll.
//
// REQUIRES: host
// RUN: %ferry cc --for sim -O3 --offload-device-only -S -emit-llvm %s -o - | FileCheck %s

// CHECK: fadd
// CHECK-NOT: fadd
void shift(double *values, int count) {
#pragma omp target parallel
#pragma omp for
  for (int i = 0; i < count; i++)
    values[i] += 1;
}
