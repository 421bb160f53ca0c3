// Votes, exchanges and lock-step, against what AMD's manuals say of them. It runs on real GPUs too,
// which keeps the simulator true to them.
//
// REQUIRES: amdgcn
// BUILD: %cc -O2 %s -o %t
// RUN: %t | FileCheck %s
// RUN: env FERRY_SIM_SEED=1 %t | FileCheck %s
// CHECK-NOT: wrong
// CHECK: 256 threads finished
//
// RUN: %if sim %{ env FERRY_SIM_PATIENCE=100ms not %t wait 2>&1 | FileCheck %s --check-prefix=WAIT %}

#include <stdio.h>

#define EXPECT(value, expected)                                                                    \
  do {                                                                                             \
    unsigned long got = (value), wanted = (expected);                                              \
    if (got != wanted)                                                                             \
      printf("wrong: line %d, lane %u: %#lx for %#lx\n", __LINE__, lane, got, wanted);             \
  } while (0)

#pragma omp begin declare target
static void exercise(int *flag) {
#ifdef __AMDGCN__
  unsigned width = __builtin_amdgcn_wavefrontsize();
  unsigned long all = ~0ul >> (64 - width);
  unsigned thread = __builtin_amdgcn_workitem_id_x() + 8 * __builtin_amdgcn_workitem_id_y() +
                    32 * __builtin_amdgcn_workitem_id_z();
  unsigned lane = thread % width, first = thread - lane;
  if (flag) {
    // WAIT: is in a deadlock
    // WAIT-NEXT: thread (0,0,0): masked off, until other lanes of the wavefront go on
    // WAIT: threads (1,0,0)-(7,3,3): spinning
    while (__atomic_load_n(flag, __ATOMIC_RELAXED) != thread) {
    }
    __atomic_store_n(flag, thread + 1, __ATOMIC_RELAXED);
    return;
  }

  EXPECT(__builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)), lane);
  EXPECT(__builtin_amdgcn_workgroup_size_y(), 4);
  EXPECT(__builtin_amdgcn_grid_size_y(), 2 * 4);
  EXPECT(__builtin_amdgcn_ballot_w64(lane % 4 == 1), 0x2222222222222222 & all);
  EXPECT(__builtin_amdgcn_ds_bpermute(4 * (lane ^ 5), thread), thread ^ 5);
  EXPECT(__builtin_amdgcn_readlane(thread, 7), first + 7);

  // Each side of a branch runs by itself.
  if (lane >= 5)
    EXPECT(__builtin_amdgcn_readfirstlane(thread), first + 5);
  else
    EXPECT(__builtin_amdgcn_ballot_w64(1), 0x1f);

  // A lane that has left a loop waits for the others.
  for (unsigned round = 0; round < lane; round++)
    EXPECT(__builtin_amdgcn_ballot_w64(1), all << (round + 1) & all);
  EXPECT(__builtin_amdgcn_ballot_w64(1), all);
#endif
}
#pragma omp end declare target

int main(int count, char **arguments) {
  int finished = 0, flag = 0;
#pragma omp target teams ompx_bare num_teams(1, 2) thread_limit(8, 4, 4) map(finished, flag)
  {
    exercise(count > 1 ? &flag : NULL);
    __atomic_fetch_add(&finished, 1, __ATOMIC_RELAXED);
  }
  printf("%d threads finished\n", finished);
}
