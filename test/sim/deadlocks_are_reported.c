// A kernel that cannot go on ends with a report of who waits where.
//
// REQUIRES: sim
// BUILD: %cc -O1 -g %s -o %t
// RUN: %if nvptx %{ not %t barrier 2>&1 | FileCheck %s --check-prefix=BARRIER %}
// RUN: not %t early 2>&1 | FileCheck %s --check-prefix=EARLY
// RUN: %if nvptx %{ not %t warp 2>&1 | FileCheck %s --check-prefix=WARP %}
// RUN: env FERRY_SIM_PATIENCE=100ms not %t locks 2>&1 | FileCheck %s --check-prefixes=LOCKS,%isa
// RUN: env -u FERRY_SIM_SEED FERRY_SIM_PATIENCE=100ms not %t plain 2>&1 | FileCheck %s --check-prefix=PLAIN
// RUN: env FERRY_SIM_PATIENCE=100ms not %t unoptimised 2>&1 | FileCheck %s --check-prefix=UNOPTIMISED
// RUN: env FERRY_SIM_PATIENCE=100ms not %t grid 2>&1 | FileCheck %s --check-prefix=GRID

#include <omp.h>

#ifndef __NVPTX__
#define __syncthreads()
#define __nvvm_bar_warp_sync(lanes)
#define __nvvm_read_ptx_sreg_tid_x() 0
#endif

// BARRIER: is in a deadlock: only some threads reach a barrier
static void different_barriers(void) {
  int marks[64];
#pragma omp target teams ompx_bare num_teams(1) thread_limit(64) map(from : marks)
  {
    int thread = __nvvm_read_ptx_sreg_tid_x();
    marks[thread] = 0;
    if (thread < 40) {
      // BARRIER-NEXT: team 0, threads 0-39: waiting at a barrier
      // BARRIER-NEXT: deadlocks_are_reported.c:[[@LINE+1]]
      __syncthreads();
      marks[63 - thread] = 1;
    } else {
      marks[thread] = 2;
      // BARRIER: team 0, threads 40-63: waiting at a barrier
      // BARRIER-NEXT: deadlocks_are_reported.c:[[@LINE+1]]
      __syncthreads();
      marks[63 - thread] += 3;
    }
  }
}

// EARLY: is in a deadlock: only some threads reach a barrier
static void barrier_in_a_branch(void) {
  int marks[64];
#pragma omp target parallel num_threads(128) map(from : marks)
  if (omp_get_thread_num() < 64) {
    marks[omp_get_thread_num()] = 0;
    // EARLY: team 0, threads 0-63: waiting at a barrier
    // EARLY: deadlocks_are_reported.c:[[@LINE+1]]
#pragma omp barrier
    marks[63 - omp_get_thread_num()]++;
  }
  // EARLY: team 0, threads 64-127: left the kernel
}

// WARP: is in a deadlock
static void lanes_apart(void) {
  int marks[2];
#pragma omp target teams ompx_bare num_teams(1) thread_limit(32) map(from : marks)
  {
    marks[0] = 1;
    // WARP-NEXT: threads 0-15: waiting in a warp operation for the lanes 0xffffffff
    // WARP-NEXT: deadlocks_are_reported.c:[[@LINE+2]]
    if (__nvvm_read_ptx_sreg_tid_x() < 16)
      __nvvm_bar_warp_sync(-1);
    // WARP: threads 16-31: waiting at a barrier
    __syncthreads();
    marks[1] = 1;
  }
}

// LOCKS: is in a deadlock: its threads spin on memory that nothing has changed for 100ms
static void locks_in_opposite_orders(void) {
  omp_lock_t locks[2];
#pragma omp target parallel num_threads(2) map(alloc : locks)
  {
    int own = omp_get_thread_num();
    omp_init_lock(&locks[own]);
    omp_set_lock(&locks[own]);
#pragma omp barrier
    // nvptx: team 0, thread 0: spinning on 0x
    // nvptx: deadlocks_are_reported.c:[[@LINE+4]]
    // nvptx: team 0, thread 1: spinning on 0x
    // amdgcn: team 0, threads 0-1: spinning on 0x
    // LOCKS: deadlocks_are_reported.c:[[@LINE+1]]
    omp_set_lock(&locks[1 - own]);
  }
}

// The optimiser takes the load out of the loop, so a GPU hangs although the flag gets set.
// PLAIN: is in a deadlock
static void wait_on_a_plain_flag(void) {
  int flag = 0;
#pragma omp target parallel num_threads(2) map(flag)
  if (omp_get_thread_num() == 0) {
    // PLAIN-NEXT: team 0, thread 0: spinning
    // PLAIN-NEXT: deadlocks_are_reported.c:
  again:
    if (!flag)
      goto again;
  } else {
    flag = 1;
  }
}

// UNOPTIMISED: is in a deadlock
__attribute__((optnone, noinline)) static void wait_for(int *flag) {
  // UNOPTIMISED: team 0, thread {{[0-9]+}}: spinning on 0x
  // UNOPTIMISED-NEXT: deadlocks_are_reported.c:[[@LINE+1]]
  while (!*flag) {
  }
}

static void wait_for_nobody(void) {
  int flag = 0;
#pragma omp target map(flag)
  wait_for(&flag);
}

// GRID: is in a deadlock: {{.*}} and the teams from {{[0-9]+}} on have no room to start
static void barrier_across_too_many_teams(void) {
  int arrived = 0;
#pragma omp target teams ompx_bare num_teams(1000) thread_limit(1) map(arrived)
  {
    __atomic_fetch_add(&arrived, 1, __ATOMIC_RELAXED);
    // GRID-NEXT: teams 0-{{[0-9]+}}, thread 0: spinning on 0x
    // GRID-NEXT: deadlocks_are_reported.c:[[@LINE+1]]
    while (__atomic_load_n(&arrived, __ATOMIC_RELAXED) < 1000) {
    }
  }
}

int main(int argc, char **argv) {
  switch (argv[1][0]) {
  case 'b':
    different_barriers();
    break;
  case 'e':
    barrier_in_a_branch();
    break;
  case 'w':
    lanes_apart();
    break;
  case 'l':
    locks_in_opposite_orders();
    break;
  case 'p':
    wait_on_a_plain_flag();
    break;
  case 'u':
    wait_for_nobody();
    break;
  case 'g':
    barrier_across_too_many_teams();
  }
}
