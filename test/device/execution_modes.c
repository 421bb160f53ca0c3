// Each execution mode runs the sequential part once and each parallel region on
// the threads that it asks for, also where the team ends inside a warp.
//
// REQUIRES: gpu
// BUILD: %cc -O0 %s -o %t.O0
// BUILD: %cc -O3 %s -o %t.O3
// RUN: %t.O0
// RUN: for seed in 1 2 3; do FERRY_SIM_SEED=$seed %t.O3 || exit; done

#include "expect.h"
#include <omp.h>

// A call that LLVM cannot see through keeps a kernel in Generic mode.
__attribute__((optnone, noinline)) static void bump(int *counter) {
  __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

// Each thread reads what its neighbour wrote before a barrier.
static void pass_round(int *slots, int *correct) {
  int me = omp_get_thread_num(), next = (me + 1) % omp_get_num_threads();
  for (int round = 1; round <= 3; round++) {
    slots[me] = round * 1000 + me;
#pragma omp barrier
    if (slots[next] == round * 1000 + next)
#pragma omp atomic
      ++*correct;
#pragma omp barrier
  }
}

static void spmd(int threads) {
  int correct = 0, slots[128];
#pragma omp target parallel num_threads(threads) map(correct, slots)
  pass_round(slots, &correct);
  EXPECT(correct, 3 * threads);
}

static void generic(int limit, int threads) {
  int correct = 0, sequential = 0, slots[2][128];
#pragma omp target teams num_teams(2) thread_limit(limit) map(correct, sequential, slots)
  {
    bump(&sequential);
#pragma omp parallel num_threads(threads)
    pass_round(slots[omp_get_team_num()], &correct);
    bump(&sequential);
#pragma omp parallel
    pass_round(slots[omp_get_team_num()], &correct);
  }
  EXPECT(sequential, 4);
  EXPECT(correct, 2 * 3 * ((threads < limit ? threads : limit) + limit));
}

static void generic_spmd(int limit, int threads) {
  int correct = 0, steps[2] = {0, 0};
#pragma omp target teams num_teams(2) thread_limit(limit) map(correct, steps)
  {
    int slots[128];
    steps[omp_get_team_num()]++;
#pragma omp parallel num_threads(threads)
    pass_round(slots, &correct);
    steps[omp_get_team_num()]++;
#pragma omp parallel
    pass_round(slots, &correct);
  }
  EXPECT(steps[0] + steps[1], 4);
  EXPECT(correct, 2 * 3 * ((threads < limit ? threads : limit) + limit));
}

static void if_clause(int condition) {
  int combined = 0, separate = 0;
#pragma omp target parallel if (parallel : condition) num_threads(8) map(combined)
  bump(&combined);
#pragma omp target thread_limit(VARIABLE(8)) map(separate)
  for (int repeat = 0; repeat < 2; repeat++) {
#pragma omp parallel if (condition)
    bump(&separate);
  }
  EXPECT(combined, condition ? 8 : 1);
  EXPECT(separate, condition ? 16 : 2);
}

#define TEN(each, p)                                                                               \
  each(p##0) each(p##1) each(p##2) each(p##3) each(p##4) each(p##5) each(p##6) each(p##7)          \
      each(p##8) each(p##9)
#define FORTY(each, p) TEN(each, p##a) TEN(each, p##b) TEN(each, p##c) TEN(each, p##d)
#define DECLARE(name) int name = 1;
#define ADD(name) total += name;

static void many_captures(void) {
  int total = 0;
#pragma omp target thread_limit(VARIABLE(4)) map(total)
  {
    FORTY(DECLARE, u)
    FORTY(DECLARE, v)
    bump(&total);
#pragma omp parallel
    if (omp_get_thread_num() == 3) {
      FORTY(ADD, u)
      FORTY(ADD, v)
    }
  }
  EXPECT(total, 81);
}

int main(void) {
  const int sizes[] = {1, 2, 31, 32, 33, 64, 100};
  for (int i = 0; i < COUNT(sizes); i++) {
    spmd(sizes[i]);
    generic(sizes[i], 40);
    generic(96, sizes[i]);
    generic_spmd(sizes[i], 40);
    generic_spmd(96, sizes[i]);
  }
  if_clause(0);
  if_clause(1);
  many_captures();
  return failures;
}
