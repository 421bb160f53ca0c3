// Lanes in lock-step take turns at a lock, whatever the shape of the code that holds it. Where the
// link cannot arrange that, the kernel says so and does not hang.
//
// REQUIRES: amdgcn
// BUILD: %cc -O0 %s -o %t.O0
// BUILD: %cc -O3 %s -o %t.O3
// RUN: %t.O0
// RUN: for seed in 1 2; do FERRY_SIM_SEED=$seed %t.O3 || exit; done
// RUN: not %t.O0 apart 2>&1 | FileCheck %s
// CHECK: lanes that run in lock-step wait for one lock, and none could go on

#include "expect.h"
#include <omp.h>

enum { TEAMS = 2, THREADS = 70, ALL = TEAMS * THREADS, BINS = 3 };

typedef struct {
  omp_lock_t locks[BINS], own[ALL];
  int bins[BINS], moved[BINS], early, late, across;
} Shared;

static void take(omp_lock_t *lock) { omp_set_lock(lock); }

static void leave_early_or_late(Shared *shared, int me) {
  omp_set_lock(&shared->locks[0]);
  if (me % 2) {
    shared->early++;
    omp_unset_lock(&shared->locks[0]);
    return;
  }
  for (int i = 0; i < me % 4 + 1; i++)
    shared->late++;
  omp_unset_lock(&shared->locks[0]);
}

static void work(Shared *shared, int me) {
  int bin = me % BINS, low = me % 2;
  omp_set_lock(&shared->locks[bin]);
  shared->bins[bin]++;
  omp_unset_lock(&shared->locks[bin]);

  omp_set_lock(&shared->locks[low]);
  omp_set_lock(&shared->locks[low + 1]);
  shared->moved[low]--, shared->moved[low + 1]++;
  omp_unset_lock(&shared->locks[low]);
  omp_unset_lock(&shared->locks[low + 1]);

  leave_early_or_late(shared, me);

  omp_set_lock(&shared->own[me]);
#pragma omp barrier
#pragma omp atomic
  shared->across += omp_test_lock(&shared->own[me - me % THREADS + (me + 1) % THREADS]);
#pragma omp barrier
  omp_unset_lock(&shared->own[me]);
}

int main(int count, char **arguments) {
  Shared shared = {};
#pragma omp target data map(shared)
  {
#pragma omp target
    for (int i = 0; i < ALL; i++) {
      omp_init_lock(&shared.locks[i % BINS]);
      omp_init_lock(&shared.own[i]);
    }
#pragma omp target teams num_teams(TEAMS) thread_limit(VARIABLE(THREADS))
#pragma omp parallel
    if (count > 1) {
      take(&shared.locks[0]);
      omp_unset_lock(&shared.locks[0]);
    } else {
      work(&shared, omp_get_team_num() * THREADS + omp_get_thread_num());
    }
  }
  for (int bin = 0; bin < BINS; bin++) {
    EXPECT(shared.bins[bin], (ALL - bin + BINS - 1) / BINS);
    EXPECT(shared.moved[bin], (bin - 1) * ALL / 2);
  }
  EXPECT(shared.early, ALL / 2);
  EXPECT(shared.late, ALL);
  EXPECT(shared.across, 0);
  return failures;
}
