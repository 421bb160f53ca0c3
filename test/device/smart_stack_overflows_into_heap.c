// Locals that other threads may see live on the smart stack, and on the heap
// once that is full. They stay aligned and apart, and all of the heap comes back.
//
// REQUIRES: gpu
// BUILD: %cc -O0 %s -o %t.O0
// BUILD: %cc -O3 %s -o %t.O3
// RUN: export LIBOMPTARGET_HEAP_SIZE=4194304
// RUN: %t.O0
// RUN: for seed in 1 2 3; do FERRY_SIM_SEED=$seed %t.O3 || exit; done
// RUN: env LIBOMPTARGET_HEAP_SIZE=4096 not %t.O3 2>&1 | FileCheck %s
// CHECK: team {{[0-9]+}}, thread {{[0-9]+}}: the device heap has no room for {{[0-9]+}} more bytes. Raise LIBOMPTARGET_HEAP_SIZE

#include "expect.h"
#include <omp.h>
#include <stdint.h>
#include <stdlib.h>

#include "largest_block.h"

enum { TEAMS = 4, THREADS = 96, WORDS = 150 };

// An address that is stored here may reach another thread.
static void *volatile escaped;
#pragma omp declare target(escaped)

static int is_misaligned(void *address, uintptr_t alignment) {
  escaped = address;
  return *(volatile uintptr_t *)&address % alignment != 0;
}

__attribute__((noinline)) static int inner(int seed) {
  char odd[3] = {1, 2, (char)seed};
  __int128 wide = seed;
  int faults = is_misaligned(odd, 1) + is_misaligned(&wide, 16);
#pragma omp barrier
  return faults + (odd[2] != (char)seed) + (wide != seed);
}

__attribute__((noinline)) static int outer(int seed) {
  char tag = (char)seed;
  double words[WORDS];
  for (int i = 0; i < WORDS; i++)
    words[i] = seed + i;
  int faults = is_misaligned(&tag, 1) + is_misaligned(words, 8);
  faults += inner(seed) + inner(seed + 1);
  for (int i = 0; i < WORDS; i++)
    faults += words[i] != seed + i;
  return faults + (tag != (char)seed);
}

int main(void) {
  long whole = largest_block();
  int faults = 0, calls = 0;
#pragma omp target teams num_teams(TEAMS) thread_limit(VARIABLE(THREADS)) map(faults, calls)
  for (int repeat = 0; repeat < 3; repeat++) {
    int found = outer(repeat);
#pragma omp parallel
    {
      int mine = outer(omp_get_team_num() * THREADS + omp_get_thread_num());
#pragma omp atomic
      faults += found + mine;
#pragma omp atomic
      calls++;
    }
  }
  EXPECT(faults, 0);
  EXPECT(calls, 3 * TEAMS * THREADS);
  EXPECT(whole, 4194304);
  EXPECT(largest_block(), whole);
  return failures;
}
