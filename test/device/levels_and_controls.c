// The level queries in nested and serialised regions, and control variables
// that belong to one thread's task.
//
// REQUIRES: gpu
// BUILD: %cc -O0 %s -o %t.O0
// BUILD: %cc -O3 %s -o %t.O3
// RUN: %t.O0
// RUN: for seed in 1 2 3; do FERRY_SIM_SEED=$seed %t.O3 || exit; done

#include "expect.h"
#include <omp.h>

enum { THREADS = 40, OBSERVER = 35 };

typedef struct {
  int level, active, in_parallel, thread, threads;
  int ancestor[4], size[4];
} View;

static void look(View *view) {
  View seen = {omp_get_level(), omp_get_active_level(), omp_in_parallel(), omp_get_thread_num(),
               omp_get_num_threads()};
  for (int level = 0; level < 4; level++) {
    seen.ancestor[level] = omp_get_ancestor_thread_num(level);
    seen.size[level] = omp_get_team_size(level);
  }
  *view = seen;
}

// The view from `level`, where only the region at level 1 may have a team.
static void expect_view(View view, int level, int thread, int threads) {
  EXPECT(view.level, level);
  EXPECT(view.active, threads > 1);
  EXPECT(view.in_parallel, threads > 1);
  EXPECT(view.thread, level == 1 ? thread : 0);
  EXPECT(view.threads, level == 1 ? threads : 1);
  for (int at = 0; at < 4; at++) {
    EXPECT(view.ancestor[at], at > level ? -1 : at == 1 ? thread : 0);
    EXPECT(view.size[at], at > level ? -1 : at == 1 ? threads : 1);
  }
}

static void descend(View *views, int observer) {
  if (omp_get_thread_num() != observer)
    return;
#pragma omp parallel
  {
#pragma omp parallel num_threads(4)
    look(&views[3]);
    look(&views[2]);
  }
  look(&views[1]);
}

static void nesting(int is_parallel) {
  int observer = is_parallel ? OBSERVER : 0;
  View combined[4], separate[4];
#pragma omp target parallel num_threads(THREADS) if (parallel : is_parallel) map(from : combined)
  descend(combined, observer);
#pragma omp target thread_limit(VARIABLE(64)) map(from : separate)
  {
#pragma omp parallel num_threads(THREADS) if (is_parallel)
    descend(separate, observer);
    look(&separate[0]);
  }
  expect_view(separate[0], 0, 0, 1);
  for (int level = 1; level < 4; level++) {
    expect_view(combined[level], level, observer, is_parallel ? THREADS : 1);
    expect_view(separate[level], level, observer, is_parallel ? THREADS : 1);
  }
}

static void control_variables(void) {
  int size = 0, inherited[7], own[7], after = 0, chunk = 0, inactive = 0;
  omp_sched_t kind;
#pragma omp target thread_limit(VARIABLE(64))                                                      \
    map(size, inherited, own, after, kind, chunk, inactive)
  {
    omp_set_num_threads(7);
    omp_set_schedule(omp_sched_guided, 500000);
#pragma omp parallel
    {
      int me = omp_get_thread_num();
      inherited[me] = omp_get_max_threads();
      omp_set_num_threads(me + 1);
      omp_set_schedule(omp_sched_dynamic, me);
#pragma omp barrier
      own[me] = omp_get_max_threads();
#pragma omp masked
      size = omp_get_num_threads();
    }
    after = omp_get_max_threads();
    omp_get_schedule(&kind, &chunk);
    omp_set_max_active_levels(0);
#pragma omp parallel
    inactive = omp_get_num_threads();
  }
  EXPECT(size, 7);
  for (int thread = 0; thread < 7; thread++) {
    EXPECT(inherited[thread], 7);
    EXPECT(own[thread], thread + 1);
  }
  EXPECT(after, 7);
  EXPECT(kind, omp_sched_guided);
  EXPECT(chunk, 500000);
  EXPECT(inactive, 1);
}

static void league_and_device(void) {
  int teams[3], limit[3], threads[3], device = -1, is_initial = 1;
  double elapsed = -1, tick = 0;
#pragma omp target teams num_teams(3) thread_limit(VARIABLE(20)) map(teams, limit, threads)
  {
    int team = omp_get_team_num();
    teams[team] = omp_get_num_teams();
    threads[team] = omp_get_num_threads();
#pragma omp parallel
#pragma omp masked
    limit[team] = omp_get_thread_limit();
  }
  for (int team = 0; team < 3; team++) {
    EXPECT(teams[team], 3);
    EXPECT(threads[team], 1);
    EXPECT(limit[team], 20);
  }
#pragma omp target map(device, is_initial, elapsed, tick)
  {
    device = omp_get_device_num();
    is_initial = omp_is_initial_device();
    tick = omp_get_wtick();
    double start = omp_get_wtime();
    do
      elapsed = omp_get_wtime() - start;
    while (elapsed == 0);
  }
  EXPECT(device, omp_get_default_device());
  EXPECT(is_initial, 0);
  EXPECT(elapsed > 0 && tick > 0, 1);
}

int main(void) {
  nesting(1);
  nesting(0);
  control_variables();
  league_and_device();
  return failures;
}
