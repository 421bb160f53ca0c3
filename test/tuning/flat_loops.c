// A combined construct is one loop unless a clause forbids that, and its kernel keeps no state.
//
// REQUIRES: host
// BUILD: %ferry cc --for sm_80 -O2 -Rpass=ferry -Rpass-missed=ferry %s -o %t 2>%t.remarks
// RUN: grep -v 'thread runs' %t.remarks | FileCheck %s --implicit-check-not=remark:
// RUN: %ferry inspect %t | FileCheck %s --check-prefix=KERNELS
//
// BUILD: %ferry cc --for sm_80 -O2 --no-tuning -Rpass=ferry %s -o %t.untuned 2>%t.none
// RUN: not grep 'remark.*thread' %t.none

#include <omp.h>

// KERNELS-DAG: SPMD - {{[0-9]+}} 0 0 {{.*}} of with_clauses
void with_clauses(float *out, int n, int threads) {
  // CHECK: loops.c:[[@LINE+1]]:{{.*}} remark: {{.*}} one flat loop
#pragma omp target teams distribute parallel for simd if (n > 9) num_threads(threads)
  for (int i = 0; i < n; i++)
    out[i] = (float)i;
}

// KERNELS-DAG: SPMD {{[0-9]+ +[0-9]+}} 0 0 {{.*}} of nested
void nested(float *out, int n) {
  // CHECK: loops.c:[[@LINE+1]]:{{.*}} remark: {{.*}} one flat loop
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) {
    float sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int j = 0; j < n; j++)
      sum += out[n + j];
    out[i] = sum + (float)omp_get_thread_num();
  }
}

// The region gets `n`, `i` and `out` as values.
// KERNELS-DAG: Generic-SPMD 256 {{[0-9]+}} 0 0 {{.*}} of rows
void rows(float *out, int n) {
#pragma omp target teams distribute
  for (int i = 0; i < n; i++)
#pragma omp parallel for
    for (int j = 0; j < n; j++)
      out[i * n + j] = 1;
}

void obeyed(float *out, int n) {
  // CHECK: loops.c:[[@LINE+1]]:{{.*}} remark: {{.*}} a schedule of its own
#pragma omp target teams distribute parallel for dist_schedule(static, 64)
  for (int i = 0; i < n; i++)
    out[i] = 0;

#pragma omp target teams
  // CHECK: loops.c:[[@LINE+1]]:{{.*}} remark: {{.*}} may differ in size
#pragma omp distribute parallel for num_threads(1 + omp_get_team_num())
  for (int i = 0; i < n; i++)
    out[i] = 0;

  // CHECK: loops.c:[[@LINE+1]]:{{.*}} remark: {{.*}} a fresh copy
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++)
    out += i, *out = 0;
}

int main(void) {}
