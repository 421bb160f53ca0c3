// Bitcode that has been through the stage is not repaired again.
//
// REQUIRES: host
// RUN: %cc --offload-host-only -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes=ferry-compile %t.ll | grep -c 'call.*omp_get_initial_device' | grep -x 1

void f(int *x) {
#pragma omp target data map(x[0])
  ++*x;
}
