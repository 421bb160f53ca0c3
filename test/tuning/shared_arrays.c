// A team reduces into one array if that gives the same result, and otherwise each thread has its own.
//
// REQUIRES: gpu
// BUILD: %cc -O2 -g -Rpass=ferry -Rpass-missed=ferry -c %s -o %t.o 2>&1 | grep array | FileCheck %s
// BUILD: %cc -O2 %t.o -o %t
// RUN: %t
// RUN: OMP_TEAMS_THREAD_LIMIT=32 %t

#include "../Inputs/expect.h"

enum { BINS = 40 };
int count = 100 * BINS;

int main(void) {
  int n = count, all[2 * BINS] = {0}, *bins = all;
  long sums[4][10] = {{7}};
  // CHECK: arrays.c:[[@LINE+1]]:{{.*}} in shared memory
#pragma omp target teams distribute parallel for reduction(+ : bins[5 : BINS], sums)
  for (int i = 0; i < n; i++) {
    bins[5 + i % BINS]++;
    sums[i % 4][i / 4 % 10] -= 2;
  }
  EXPECT(all[4] == 0 && all[5] == 100 && all[4 + BINS] == 100 && all[5 + BINS] == 0);
  EXPECT(sums[0][0] == -193 && sums[3][9] == -200);

  unsigned masks[BINS];
  for (int i = 0; i < BINS; i++)
    masks[i] = 0xffff;
  // CHECK: arrays.c:[[@LINE+1]]:{{.*}} in shared memory
#pragma omp target teams distribute parallel for reduction(& : masks) num_threads(7)
  for (int i = 0; i < n; i++)
    masks[i % BINS] &= ~(1U << i / 1000);
  EXPECT(masks[0] == 0xfff0 && masks[BINS - 1] == 0xfff0);

  int firsts[BINS] = {0};
  // CHECK: arrays.c:[[@LINE+1]]:{{.*}} each thread has a copy
#pragma omp target teams distribute parallel for reduction(+ : firsts) num_teams(1) num_threads(3)
  for (int i = 0; i < n; i++)
    if (firsts[i % BINS] == 0)
      firsts[i % BINS]++;
  EXPECT(firsts[0] == 3 && firsts[BINS - 1] == 3);

  float weights[BINS] = {0};
  // CHECK: arrays.c:[[@LINE+1]]:{{.*}} each thread has a copy
#pragma omp target teams distribute parallel for reduction(+ : weights) num_teams(2)
  for (int i = 0; i < n; i++)
    weights[i % BINS] += 0.5F;
  EXPECT(weights[0] == 50 && weights[BINS - 1] == 50);
}
