// `malloc`, `new` and `omp_alloc` in kernels: all threads at once, many times
// the heap's size in total, and null when it is full.
//
// REQUIRES: gpu
// BUILD: %cxx -O2 %s -o %t
// RUN: export LIBOMPTARGET_HEAP_SIZE=2097152
// RUN: for seed in 1 2 3; do FERRY_SIM_SEED=$seed %t || exit; done

#include "expect.h"
#include <cstdint>
#include <cstdlib>
#include <omp.h>

#include "largest_block.h"

constexpr long HEAP = 2097152;

static void churn() {
  int faults = 0;
#pragma omp target teams distribute parallel for num_teams(4) thread_limit(64) reduction(+ : faults)
  for (int i = 0; i < 8192; i++) {
    int words = 1 + i * 37 % (i % 4 ? 60 : 1200);
    volatile int *block = (int *)malloc(words * sizeof(int));
    if (!block || (uintptr_t)block % 16) {
      faults++;
      continue;
    }
    for (int word = 0; word < words; word += 8)
      block[word] = i;
    for (int word = 0; word < words; word += 8)
      faults += block[word] != i;
    free((void *)block);
  }
  EXPECT(faults, 0);
}

// One kernel takes all of the heap, and another gives it back.
static void fill(int bytes) {
  int requests = HEAP / bytes + 100, granted = 0;
  void **blocks = new void *[requests];
#pragma omp target teams distribute parallel for num_teams(4) map(from : blocks[0 : requests])     \
    reduction(+ : granted)
  for (int i = 0; i < requests; i++) {
    blocks[i] = malloc(bytes);
    granted += blocks[i] != nullptr;
  }
  EXPECT(granted, HEAP / bytes);
#pragma omp target teams distribute parallel for map(to : blocks[0 : requests])
  for (int i = 0; i < requests; i++)
    free(blocks[i]);
  delete[] blocks;
}

struct alignas(256) Aligned {
  int value = 7;
};

static bool is_aligned(void *volatile address, uintptr_t alignment) {
  return address && (uintptr_t)address % alignment == 0;
}

static void other_routines() {
  bool holds[8] = {};
#pragma omp target map(holds)
  {
    int *numbers = new int[100]();
    holds[0] = is_aligned(numbers, 16) && numbers[99] == 0;
    delete[] numbers;
    Aligned *aligned = new Aligned;
    holds[1] = is_aligned(aligned, 256) && aligned->value == 7;
    delete aligned;

    int *grown = (int *)calloc(10, sizeof(int));
    grown[0] = 5;
    grown = (int *)realloc(grown, 10000);
    holds[2] = grown[0] == 5 && grown[9] == 0;
    free(grown);

    void *block = omp_alloc(100, omp_pteam_mem_alloc);
    holds[3] = is_aligned(block, 16);
    omp_free(block, omp_pteam_mem_alloc);
    omp_alloctrait_t trait = {omp_atk_alignment, 8192};
    auto allocator = omp_init_allocator(omp_default_mem_space, 1, &trait);
    block = omp_alloc(1, allocator);
    holds[4] = is_aligned(block, 8192);
    omp_free(block, allocator);
    omp_destroy_allocator(allocator);
    holds[5] = !is_aligned(omp_alloc(HEAP + 1, omp_default_mem_alloc), 1);
    holds[6] = !is_aligned(malloc(SIZE_MAX), 1);
    holds[7] = !is_aligned(calloc(1L << 40, 1L << 40), 1);
  }
  for (int i = 0; i < COUNT(holds); i++)
    EXPECT(holds[i] ? i : -1, i);
}

int main() {
  churn();
  EXPECT(largest_block(), HEAP);
  fill(256);
  fill(2048);
  other_routines();
  EXPECT(largest_block(), HEAP);
  return failures;
}
