// clang passes no sizes for a section with gaps whose elements are variable-length arrays.
//
// REQUIRES: host
// RUN: not %cc -fopenmp-version=52 -c %s -o %t.o 2>&1 | FileCheck %s

void update(int n, int v[n][n]) {
  // CHECK: refused.c:[[@LINE+2]]: error: the compiler drops the steps of `v[1:2:2]`
  // CHECK-NEXT: as in v[1:2:2][:]
#pragma omp target update from(v[1 : 2 : 2])
}
