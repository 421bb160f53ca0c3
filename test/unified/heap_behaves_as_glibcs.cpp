// Seeded calls from several threads keep each block's contents, across the first use of a device. Any
// library can free or grow a block, and `new` throws when there is no room.
//
// REQUIRES: gpu
// BUILD: %cxx -O1 %s -o %t
// RUN: env FERRY_PAGEABLE_MEMORY=off %t && env FERRY_PAGEABLE_MEMORY=on %t

#include "../Inputs/expect.h"
#include <algorithm>
#include <cerrno>
#include <cstring>
#include <malloc.h>
#include <new>
#include <random>

#pragma omp requires unified_shared_memory

enum { THREADS = 3, BLOCKS = 200 };

static struct Block {
  unsigned char *start;
  size_t bytes;
} blocks[THREADS][BLOCKS];

static bool holds(Block block, size_t bytes, unsigned char value) {
  return std::all_of(block.start, block.start + bytes, [&](auto it) { return it == value; });
}

static void churn(Block *mine, unsigned seed) {
  std::minstd_rand random(seed);
  for (int step = 0; step < 3000; step++) {
    unsigned char index = random() % BLOCKS;
    Block &block = mine[index];
    size_t bytes = 1 + random() % (1 << random() % 20), alignment = 8 << random() % 12;
    EXPECT(holds(block, block.bytes, index));
    int how = random() % 4;
    if (how != 0)
      free(block.start);
    void *start = how == 0   ? realloc(block.start, bytes)
                  : how == 1 ? calloc(bytes, 1)
                  : how == 2 ? memalign(alignment, bytes)
                             : malloc(bytes);
    size_t kept = std::min(block.bytes, bytes);
    block = {static_cast<unsigned char *>(start), bytes};
    EXPECT(how != 0 || holds(block, kept, index));
    EXPECT(how != 1 || holds(block, bytes, 0));
    EXPECT(size_t(start) % (how == 2 ? alignment : 16) == 0 && malloc_usable_size(start) >= bytes);
    memset(start, index, bytes);
  }
}

int main() {
  for (int round = 0; round < 3; round++) {
#pragma omp parallel for num_threads(THREADS)
    for (int i = 0; i < THREADS; i++)
      churn(blocks[(i + round) % THREADS], 1 + round * THREADS + i);
    malloc_trim(0);
    int wrong = 0;
    Block *all = blocks[0];
#pragma omp target teams distribute parallel for reduction(+ : wrong)
    for (int i = 0; i < THREADS * BLOCKS; i++)
      wrong += all[i].start && all[i].start[all[i].bytes - 1] != i % BLOCKS;
    EXPECT(wrong == 0);
  }

  size_t room = 2;
  char *line = static_cast<char *>(malloc(room)), text[] = "a line that outgrows its block\n";
  EXPECT(getline(&line, &room, fmemopen(text, sizeof text, "r")) > 0 && !strcmp(line, text));
  free(line);

  volatile size_t too_many = 1ul << 60;
  static void *volatile got;
  got = malloc(too_many);
  EXPECT(!got && *static_cast<volatile int *>(&errno) == ENOMEM);
  try {
    got = new char[too_many];
    EXPECT(false);
  } catch (std::bad_alloc &) {
  }
}
