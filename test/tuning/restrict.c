// `restrict` frees a region's loads only where no store of the region can change what they read.
//
// BUILD: %cc -O2 -Rpass=ferry -Rpass-missed=ferry %s -o %t 2>%t.remarks
// BUILD: %if nvptx %{ grep '`restrict`' %t.remarks | sort -t: -k3,3n \
// BUILD:   | FileCheck %s --implicit-check-not=remark %}
// BUILD: %cc -O2 -g %s -o %t.debug
// RUN: %t
// RUN: %t.debug

#include "../Inputs/expect.h"

enum { THREADS = 64 };
static int first[2 * THREADS], second[2 * THREADS];

static void apart(int *out, const int *restrict in, int n) {
#pragma omp target teams distribute parallel for map(out[ : 2 * n], in[ : 2 * n])
  // CHECK: remark: {{.*}} what the region only reads stays as it is
  for (int i = 0; i < n; i++)
    out[i] = in[i], out[i + n] = in[i + n];
  EXPECT(out[1] == 1 && out[n + 1] == n + 1);
}

static void across_a_barrier(int *restrict cells, int *restrict out) {
  // CHECK: remark: {{.*}} what the region only reads stays as it is
#pragma omp target parallel num_threads(THREADS) map(cells[ : THREADS], out[ : THREADS])
  {
    int before = cells[0];
#pragma omp barrier
    if (omp_get_thread_num() == 1)
      cells[0] = 7;
#pragma omp barrier
    out[omp_get_thread_num()] = cells[0] - before;
  }
  EXPECT(out[0] == 7 && out[THREADS - 1] == 7);
}

static void by_a_local_copy(int *restrict cells, int n) {
  int *next = cells + 1;
#pragma omp target map(cells[ : n + 1])
  for (int i = 0; i < n; i++)
    next[i] = cells[i] + 2;
  EXPECT(cells[n] == 2 * n);
}

static void by_a_changed_parameter(int *restrict cells, int *next, int n) {
  next = cells + 1;
#pragma omp target map(cells[ : n + 1])
  for (int i = 0; i < n; i++)
    next[i] = cells[i] + 2;
  EXPECT(cells[n] == 2 * n);
}

static void by_a_stored_copy(int *restrict cells, int n) {
  int *copies[1];
#pragma omp target data map(cells[ : n + 1]) map(alloc : copies)
  {
    // CHECK: remark: {{.*}} what the region only reads stays as it is
#pragma omp target
    copies[0] = cells + 1;
    // CHECK: remark: {{.*}} a pointer that may be a copy
#pragma omp target
    for (int i = 0; i < n; i++)
      copies[0][i] = cells[i] + 2;
  }
  EXPECT(cells[n] == 2 * n);
}

static int *counting(int *cells) {
  for (int i = 0; i < 2 * THREADS; i++)
    cells[i] = i;
  return cells;
}

int main(void) {
  apart(first, counting(second), THREADS);
  across_a_barrier(counting(first), second);
  by_a_local_copy(counting(first), THREADS);
  by_a_changed_parameter(counting(first), second, THREADS);
  by_a_stored_copy(counting(first), THREADS);
}
