// Shuffles, votes and barriers, against what the PTX ISA says of them. It runs on real GPUs too,
// which keeps the simulator true to them.
//
// REQUIRES: nvptx
// BUILD: %cc -O2 %s -o %t
// RUN: %t | FileCheck %s
// RUN: env FERRY_SIM_SEED=1 %t | FileCheck %s
// CHECK-NOT: wrong
// CHECK: 192 threads finished

#include <stdio.h>

#define EXPECT(value, expected)                                                                    \
  do {                                                                                             \
    unsigned got = (value), wanted = (expected);                                                   \
    if (got != wanted)                                                                             \
      printf("wrong: line %d, lane %u: %#x for %#x\n", __LINE__, lane, got, wanted);               \
  } while (0)

#pragma omp begin declare target
static void exercise(void) {
#ifdef __NVPTX__
  const unsigned all = ~0u, whole_warp = 31, groups_of_8 = 24 << 8;
  unsigned thread = __nvvm_read_ptx_sreg_tid_x() + 8 * __nvvm_read_ptx_sreg_tid_y() +
                    32 * __nvvm_read_ptx_sreg_tid_z();
  unsigned lane = thread % 32, first = thread - lane;
  EXPECT(__nvvm_read_ptx_sreg_laneid(), lane);
  EXPECT(__nvvm_read_ptx_sreg_lanemask_lt(), (1u << lane) - 1);
  EXPECT(__nvvm_read_ptx_sreg_lanemask_gt(), ~1u << lane);

  EXPECT(__nvvm_shfl_sync_down_i32(all, thread, 3, whole_warp), thread + (lane < 29 ? 3 : 0));
  EXPECT(__nvvm_shfl_sync_up_i32(all, thread, 3, 0), thread - (lane >= 3 ? 3 : 0));
  EXPECT(__nvvm_shfl_sync_bfly_i32(all, thread, 5, whole_warp), thread ^ 5);
  EXPECT(__nvvm_shfl_sync_idx_f32(all, thread, 7, whole_warp), first + 7);
  EXPECT(__nvvm_shfl_sync_down_i32(all, lane, 2, groups_of_8 | 31), lane + (lane % 8 < 6 ? 2 : 0));
  EXPECT(__nvvm_shfl_sync_up_i32(all, lane, 2, groups_of_8), lane - (lane % 8 >= 2 ? 2 : 0));
  EXPECT(__nvvm_shfl_sync_idx_i32(all, lane, 11, groups_of_8 | 31), lane / 8 * 8 + 3);

  EXPECT(__nvvm_vote_ballot_sync(all, lane % 4 == 1), 0x22222222);
  EXPECT(__nvvm_vote_any_sync(all, thread == 40), first == 32);
  EXPECT(__nvvm_vote_all_sync(all, thread != 40), first != 32);
  EXPECT(__nvvm_vote_uni_sync(all, thread < 40), first != 32);
  EXPECT(__nvvm_match_any_sync_i32(all, lane / 8), 0xffu << lane / 8 * 8);

  // The two halves of a warp, each by itself.
  if (lane < 16)
    EXPECT(__nvvm_shfl_sync_idx_i32(0xffff, thread, 2, whole_warp), first + 2);
  else
    EXPECT(__nvvm_vote_ballot_sync(0xffff0000, lane % 2), 0xaaaa0000);
  __nvvm_bar_warp_sync(all);

  EXPECT(__nvvm_bar0_popc(thread % 3 == 0), 32);
  EXPECT(__nvvm_bar0_and(thread != 95) != 0, 0);
  EXPECT(__nvvm_bar0_or(thread == 95) != 0, 1);
  if (thread < 64)
    __nvvm_barrier_sync_cnt(2, 64);
#endif
}
#pragma omp end declare target

int main(void) {
  int finished = 0;
#pragma omp target teams ompx_bare num_teams(1, 2) thread_limit(8, 4, 3) map(finished)
  {
    exercise();
    __atomic_fetch_add(&finished, 1, __ATOMIC_RELAXED);
  }
  printf("%d threads finished\n", finished);
}
