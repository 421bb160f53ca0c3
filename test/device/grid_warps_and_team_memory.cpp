// `ompx_bare` kernels, the warp functions, and the three kinds of team memory.
//
// REQUIRES: gpu
// BUILD: %cxx -O0 %s -o %t.O0
// BUILD: %cxx -O3 %s -o %t.O3
// RUN: %t.O0
// RUN: for seed in 1 2 3; do FERRY_SIM_SEED=$seed %t.O3 || exit; done

#include "expect.h"
#include <omp.h>
#include <ompx.h>

static void grid() {
  int visits[2][3][4][8] = {}, sizes[4];
#pragma omp target teams ompx_bare num_teams(3, 2) thread_limit(8, 4) map(visits, sizes)
  {
    using namespace ompx;
    int &mine = visits[block_id_y()][block_id_x()][thread_id_y()][thread_id_x()];
    if (++mine && &mine == &visits[0][0][0][0])
      for (int axis = 0; axis < 2; axis++) {
        sizes[axis] = grid_dim(axis);
        sizes[2 + axis] = block_dim(axis);
      }
  }
  for (int i = 0; i < 2 * 3 * 4 * 8; i++)
    EXPECT(visits[i / 96][i / 32 % 3][i / 8 % 4][i % 8], 1);
  EXPECT(sizes[0] * 1000 + sizes[1] * 100 + sizes[2] * 10 + sizes[3], 3284);
}

static void warps() {
  int width = 0, odd_lanes = -1;
  double sum = 0;
#pragma omp target teams ompx_bare num_teams(1) thread_limit(64) map(from : width, odd_lanes, sum)
  {
    int thread = ompx::thread_id_x();
    uint64_t odd = ompx::ballot_sync(~0UL, thread % 2);
    double part = thread + 0.5;
    for (int distance = ompx::warp_size() / 2; distance > 0; distance /= 2)
      part += ompx::shfl_down_sync(~0UL, part, distance);
    if (thread == 0) {
      width = ompx::warp_size();
      odd_lanes = __builtin_popcountl(odd & 0xaaaaaaaaaaaaaaaa);
      sum = part;
    }
  }
  EXPECT(odd_lanes, width / 2);
  EXPECT(sum, width * width / 2);
}

enum { THREADS = 64 };

static void reverse(int *staging, int *values) {
  int thread = ompx_thread_id_x();
  staging[thread] = values[thread];
  ompx_sync_block_acq_rel();
  values[thread] = staging[THREADS - 1 - thread];
}

static void team_memory() {
  int values[2][THREADS];
  for (int i = 0; i < 2 * THREADS; i++)
    values[i / THREADS][i % THREADS] = i;

#pragma omp target teams ompx_bare num_teams(2) thread_limit(THREADS)                              \
    ompx_dyn_cgroup_mem(THREADS * sizeof(int)) map(values)
  reverse((int *)llvm_omp_target_dynamic_shared_alloc(), values[ompx_block_id_x()]);
  EXPECT(values[1][0], 2 * THREADS - 1);

#pragma omp target teams num_teams(2) thread_limit(VARIABLE(THREADS)) map(values)
  {
    int staging[THREADS];
#pragma omp allocate(staging) allocator(omp_pteam_mem_alloc)
#pragma omp parallel
    {
      int *mine = values[omp_get_team_num()], thread = omp_get_thread_num();
      staging[thread] = mine[thread];
#pragma omp barrier
      mine[thread] = staging[THREADS - 1 - thread];
    }
  }
  EXPECT(values[1][0], THREADS);

#pragma omp target teams num_teams(2) thread_limit(VARIABLE(THREADS))                              \
    ompx_dyn_cgroup_mem(THREADS * sizeof(int)) map(values)
#pragma omp parallel
  reverse((int *)llvm_omp_target_dynamic_shared_alloc(), values[omp_get_team_num()]);
  for (int i = 0; i < 2 * THREADS; i++)
    EXPECT(values[i / THREADS][THREADS - 1 - i % THREADS], i);
}

int main() {
  grid();
  warps();
  team_memory();
  return failures;
}
