// A seed changes the order in which threads and teams run, which brings out races, and the same
// seed repeats it.
//
// REQUIRES: sim
// BUILD: %cc -O2 %s -o %t
// RUN: env FERRY_SIM_SEED=1 %t > %t.first
// RUN: env FERRY_SIM_SEED=1 %t > %t.again
// RUN: env FERRY_SIM_SEED=2 %t > %t.other
// RUN: diff %t.first %t.again
// RUN: not diff %t.first %t.other > %t.difference
// RUN: FileCheck %s < %t.first
// RUN: FileCheck %s < %t.other
// RUN: env FERRY_SIM_SEED=soon %t 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: FERRY_SIM_SEED="soon" is ignored

#include <stdio.h>

enum { TEAMS = 6, THREADS = 64, ALL = TEAMS * THREADS };

int main(void) {
  int order[ALL], next = 0;
  volatile int unprotected = 0;
#pragma omp target teams distribute parallel for num_teams(TEAMS) thread_limit(THREADS)            \
    map(order, next, unprotected)
  for (int i = 0; i < ALL; i++) {
    int turn;
#pragma omp atomic capture
    turn = next++;
    order[turn] = i;
    unprotected = unprotected + 1;
  }

  int earlier_thread = 0, earlier_team = 0;
  for (int turn = 1; turn < ALL; turn++) {
    int team = order[turn] / THREADS, team_before = order[turn - 1] / THREADS;
    earlier_team |= team < team_before;
    earlier_thread |= team == team_before && order[turn] < order[turn - 1];
    printf("%d ", order[turn]);
  }
  // CHECK: turns 384, threads mixed 1, teams mixed 1, updates lost 1
  printf("\nturns %d, threads mixed %d, teams mixed %d, updates lost %d\n", next, earlier_thread,
         earlier_team, unprotected < ALL);
}
