// A program that never saw the compiler stage reaches its stack, its globals and glibc's main heap.
//
// REQUIRES: nvptx, llvm22-gpu
// BUILD: %clang22_gpu -O2 %s -o %t
// RUN: env FERRY_ON=%device FERRY_PAGEABLE_MEMORY=off %t

#include "../Inputs/expect.h"

#pragma omp requires unified_shared_memory

static int global;

int main(void) {
  int local = 0, *early = calloc(1, sizeof *early), *places[] = {&local, &global, early, early};
  for (int round = 0; round < 2; round++) {
#pragma omp target
    for (int i = 0; i < 4; i++)
      ++*places[i];
    EXPECT(*places[3] == 2 - round);
    places[3] = (int *)calloc(1 << 20, sizeof(int)) + (1 << 19);
  }
  EXPECT(local == 2 && global == 2 && *early == 3);
}
