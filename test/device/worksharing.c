// Every schedule runs each iteration once, and ordered loops keep their order.
//
// REQUIRES: gpu
// BUILD: %cc -O0 -fopenmp-version=52 %s -o %t.O0
// BUILD: %cc -O3 -fopenmp-version=52 %s -o %t.O3
// RUN: %t.O0
// RUN: for seed in 1 2 3; do FERRY_SIM_SEED=$seed %t.O3 || exit; done

#include "expect.h"
#include <limits.h>
#include <omp.h>
#include <string.h>

enum { MOST = 333, THREADS = 37 };
static int runs[MOST];

static void expect_each_once(int count, int line) {
  for (int i = 0; i < MOST; i++)
    expect(runs[i], i < count, "an iteration's count of runs", line);
  memset(runs, 0, sizeof runs);
}

#define LOOP(type, ...)                                                                            \
  last = -1;                                                                                       \
  PRAGMA(omp target __VA_ARGS__ lastprivate(last) map(runs, last))                                 \
  for (type i = 0; i < (type)count; i++) {                                                         \
    PRAGMA(omp atomic) runs[i]++;                                                                  \
    last = i;                                                                                      \
  }                                                                                                \
  expect_each_once(count, __LINE__);                                                               \
  if (count > 0)                                                                                   \
  EXPECT(last, count - 1)
#define FOR(type, ...) LOOP(type, parallel for num_threads(THREADS) __VA_ARGS__)
#define BOTH(type, ...)                                                                            \
  LOOP(type, teams distribute parallel for num_teams(3) __VA_ARGS__)

static void schedules(int count) {
  int last;
  FOR(int, );
  FOR(unsigned, schedule(static));
  FOR(long, schedule(static, 5));
  FOR(int, schedule(static, INT_MAX));
  FOR(unsigned long, schedule(dynamic));
  FOR(int, schedule(monotonic : dynamic, 7));
  FOR(unsigned, schedule(guided, 2));
  FOR(long, schedule(runtime));
  FOR(int, schedule(auto));
  LOOP(int, teams distribute num_teams(3));
  LOOP(unsigned long, teams distribute num_teams(3) dist_schedule(static, 4));
  BOTH(int, );
  BOTH(long, dist_schedule(static) schedule(static) num_threads(THREADS));
  BOTH(unsigned, dist_schedule(static, 50) schedule(dynamic, 3));
  BOTH(int, dist_schedule(static, 50) schedule(guided) thread_limit(7));
  BOTH(int, schedule(runtime));
}

static void loops_in_a_row(int count) {
#pragma omp target thread_limit(VARIABLE(64)) map(runs)
  for (int kind = omp_sched_static; kind <= omp_sched_auto; kind++) {
    omp_set_schedule((omp_sched_t)kind, kind - 1);
#pragma omp parallel num_threads(THREADS)
    {
#pragma omp for schedule(runtime) nowait
      for (int i = kind - 1; i < count; i += 8)
        runs[i]++;
#pragma omp for schedule(dynamic) nowait
      for (int i = kind + 3; i < count; i += 8) {
#pragma omp parallel for schedule(dynamic)
        for (int j = 0; j < 3; j++)
          runs[i] += j == 2;
      }
    }
  }
  expect_each_once(count, __LINE__);
}

static void collapse_and_far_bounds(void) {
#pragma omp target teams distribute parallel for collapse(3) map(runs)
  for (int i = 0; i < 3; i++)
    for (int j = 10; j > 0; j -= 2)
      for (int k = -7; k < 0; k++)
        runs[(i * 5 + j / 2 - 1) * 7 + k + 7]++;
  expect_each_once(3 * 5 * 7, __LINE__);

#pragma omp target teams distribute parallel for map(runs)
  for (int i = INT_MAX - MOST; i < INT_MAX; i++)
    runs[INT_MAX - 1 - i]++;
  expect_each_once(MOST, __LINE__);
}

#define ORDERED(...)                                                                               \
  next = 0;                                                                                        \
  PRAGMA(omp target parallel for ordered num_threads(THREADS) map(next)        \
             __VA_ARGS__)                                                                          \
  for (int i = 0; i < 100; i++) {                                                                  \
    if (i % 3 != 1)                                                                                \
      PRAGMA(omp ordered) next += next == i ? 1 + (i % 3 == 0) : 1000;                             \
  }                                                                                                \
  EXPECT(next, 101)

static void ordered(void) {
  int next;
  ORDERED();
  ORDERED(schedule(static));
  ORDERED(schedule(dynamic, 2));

  // Pascal's triangle.
  int paths[10][10];
#pragma omp target parallel for ordered(2) num_threads(4) map(from : paths)
  for (int i = 0; i < 10; i++)
    for (int j = 0; j < 10; j++) {
#pragma omp ordered doacross(sink : i - 1, j) doacross(sink : i, j - 1)
      paths[i][j] = i && j ? paths[i - 1][j] + paths[i][j - 1] : 1;
#pragma omp ordered doacross(source:)
    }
  EXPECT(paths[9][9], 48620);
}

static void sections_single_and_masked(void) {
  int threads = 0, agreeing = 0, filtered = -1;
#pragma omp target parallel num_threads(THREADS) map(runs, threads, agreeing, filtered)
  {
#pragma omp sections
    {
      runs[0]++;
#pragma omp section
      runs[1]++;
#pragma omp section
      runs[2]++;
    }
    int token = 0;
    double table[50];
#pragma omp single copyprivate(token, table)
    {
      runs[3]++;
      threads = omp_get_num_threads();
      token = 42;
      table[49] = 0.5;
    }
#pragma omp atomic
    agreeing += token == 42 && table[49] == 0.5;
#pragma omp masked filter(omp_get_num_threads() - 1)
    filtered = omp_get_thread_num();
  }
  expect_each_once(4, __LINE__);
  EXPECT(agreeing, threads);
  EXPECT(filtered, threads - 1);
}

int main(void) {
  const int counts[] = {0, 1, THREADS - 1, MOST};
  for (int i = 0; i < COUNT(counts); i++) {
    schedules(counts[i]);
    loops_in_a_row(counts[i]);
  }
  collapse_and_far_bounds();
  ordered();
  sections_single_and_masked();
  return failures;
}
