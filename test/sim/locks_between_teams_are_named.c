// OpenMP's locks hold only within a team, so the checker says where a kernel needs more of Ferry's.
//
// REQUIRES: sim
// BUILD: %cc -O2 %s -o %t
// RUN: %ferry run --check %t 2>&1 | FileCheck %s --implicit-check-not=omptarget
// RUN: FERRY_SIM_SEED=3 %ferry run --check %t 2>&1 | grep 'check: 0 errors, 1 likely error'

#include "../Inputs/expect.h"
#include <omp.h>

enum { TEAMS = 4, THREADS = 32 };

int main(void) {
  int all = 0, of_team[TEAMS] = {0}, message = 0, is_sent = 0;
  // CHECK: omptarget likely error: {{.*}}named.c:[[@LINE+2]]: only a lock or `critical` keeps teams apart on all
  // CHECK: OpenMP's only within a team
#pragma omp target teams distribute parallel for num_teams(TEAMS) thread_limit(THREADS) map(all)
  for (int i = 0; i < TEAMS * THREADS; i++) {
#pragma omp critical
    all++;
  }

  // The message reaches the second team by an atomic, and that team's other threads by the lock.
#pragma omp target teams num_teams(2) map(message, is_sent)
#pragma omp parallel num_threads(THREADS)
  {
    const int team = omp_get_team_num();
    if (omp_get_thread_num() == 0 && team == 0) {
      message = 7;
#pragma omp atomic write release
      is_sent = 1;
    }
    for (int seen = 0; omp_get_thread_num() == 0 && !seen;) {
#pragma omp atomic read acquire
      seen = is_sent;
    }
#pragma omp critical
    of_team[team] += omp_get_thread_num() == 0 || of_team[team] ? message : 0;
  }
  EXPECT(all == TEAMS * THREADS && of_team[1] >= 7);
  // CHECK: omptarget check: 0 errors, 1 likely error
}
