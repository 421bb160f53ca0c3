// Each team has shared memory of its own, which starts as garbage and not as what the team before
// it left.
//
// REQUIRES: sim
// BUILD: %cc -O2 %s -o %t
// RUN: %t | FileCheck %s
// RUN: env FERRY_SIM_SEED=5 %t | FileCheck %s

#include <omp.h>
#include <stdio.h>

enum { TEAMS = 20, THREADS = 64 };

#pragma omp begin declare target
static volatile int tile[THREADS] __attribute__((loader_uninitialized));
#pragma omp allocate(tile) allocator(omp_pteam_mem_alloc)
#pragma omp end declare target

int main(void) {
  int garbage = 0, own = 0;
#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS) map(garbage, own)
#pragma omp parallel
  {
    int team = omp_get_team_num(), thread = omp_get_thread_num();
    if (tile[thread] == 0x7b7b7b7b) {
#pragma omp atomic
      garbage++;
    }
    tile[thread] = team;
#pragma omp barrier
    if (tile[THREADS - 1 - thread] == team) {
#pragma omp atomic
      own++;
    }
  }
  // CHECK: garbage 1280, own 1280
  printf("garbage %d, own %d\n", garbage, own);
}
