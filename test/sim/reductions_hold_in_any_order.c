// The device runtime's reductions give the same result whatever order threads run in. One of their
// barriers that goes missing shows here.
//
// REQUIRES: sim
// BUILD: %cc -O2 %s -o %t
// RUN: %t | FileCheck %s
// RUN: env FERRY_SIM_SEED=1 %t | FileCheck %s
// RUN: env FERRY_SIM_SEED=2 %t | FileCheck %s
// RUN: env FERRY_SIM_SEED=3 %t | FileCheck %s
// CHECK: 90 right, 0 wrong

#include <stdio.h>

static int right, wrong;

static void expect(const char *kind, int teams, int threads, long sum, long count) {
  if (sum == count * (count - 1) / 2) {
    right++;
  } else {
    wrong++;
    printf("%s, %d teams of %d: %ld for %ld terms\n", kind, teams, threads, sum, count);
  }
}

static void reduce(int teams, int threads) {
  long count = 3 * teams * threads + 7, sum = 0;
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(threads)            \
    reduction(+ : sum)
  for (long i = 0; i < count; i++)
    sum += i;
  expect("combined", teams, threads, sum, count);

  sum = 0;
#pragma omp target teams distribute num_teams(teams) thread_limit(threads) reduction(+ : sum)
  for (long row = 0; row < teams; row++) {
#pragma omp parallel for reduction(+ : sum)
    for (long i = 0; i < 300; i++)
      sum += 300 * row + i;
  }
  expect("nested", teams, threads, sum, 300 * teams);

  sum = 0;
#pragma omp target parallel for num_threads(threads) reduction(+ : sum)
  for (long i = 0; i < count; i++)
    sum += i;
  expect("one team", 1, threads, sum, count);
}

int main(void) {
  const int teams[] = {1, 2, 3, 9, 70}, threads[] = {1, 31, 32, 64, 100, 256};
  for (int i = 0; i < 5; i++)
    for (int j = 0; j < 6; j++)
      reduce(teams[i], threads[j]);
  printf("%d right, %d wrong\n", right, wrong);
}
