// A thread that spins lets the one that it waits for run, in its warp, its team or another team.
//
// REQUIRES: gpu
// BUILD: %cc -O2 %s -o %t
// RUN: %t | FileCheck %s
// RUN: env FERRY_SIM_SEED=1 FERRY_SIM_PATIENCE=100ms %t | FileCheck %s

#include <omp.h>
#include <stdio.h>

enum { TEAMS = 6, THREADS = 128 };

// So many threads run in lock-step, and cannot wait for each other.
#ifdef __AMDGCN__
enum { TOGETHER = 64 };
#else
enum { TOGETHER = 1 };
#endif

int main(void) {
  // The last thread of the last team goes first.
  int turn = TEAMS * THREADS - 1;
#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS) map(turn)
#pragma omp parallel
  if ((omp_get_thread_num() + 1) % TOGETHER == 0) {
    int own = omp_get_team_num() * THREADS + omp_get_thread_num();
    while (__atomic_load_n(&turn, __ATOMIC_ACQUIRE) != own) {
    }
    __atomic_store_n(&turn, own - TOGETHER, __ATOMIC_RELEASE);
  }
  // CHECK: relay ended at -1
  printf("relay ended at %d\n", turn);

  // To work for long while others wait is no deadlock, although the work touches no memory.
  unsigned answer = 0;
  int woken = 0;
#pragma omp target parallel num_threads(THREADS) map(answer, woken)
  if (omp_get_thread_num() == THREADS - 1) {
    unsigned state = 1;
    for (double end = omp_get_wtime() + 0.25; omp_get_wtime() < end;)
      state = state * 69069 + 2;
    __atomic_store_n(&answer, state, __ATOMIC_RELAXED);
  } else {
    while (omp_get_thread_num() < THREADS - TOGETHER &&
           __atomic_load_n(&answer, __ATOMIC_RELAXED) == 0) {
    }
#pragma omp atomic
    woken++;
  }
  // CHECK: woken 127
  printf("woken %d\n", woken);
}
