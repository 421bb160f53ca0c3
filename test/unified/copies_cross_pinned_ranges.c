// An array may lie across two ranges that were pinned one after the other.
//
// REQUIRES: gpu
// BUILD: %cc -O1 %s -o %t
// RUN: env FERRY_PAGEABLE_MEMORY=off %t

#include "../Inputs/expect.h"

#pragma omp requires unified_shared_memory

enum { COUNT = 500000 };

static __attribute__((noinline)) void copy_from_the_stack(void) {
  int numbers[COUNT];
  for (int i = 0; i < COUNT; i++)
    numbers[i] = i;
#pragma omp target teams distribute parallel for map(close, tofrom : numbers)
  for (int i = 0; i < COUNT; i++)
    numbers[i] *= 2;
  for (int i = 0; i < COUNT; i++)
    EXPECT(numbers[i] == 2 * i);
}

int main(void) {
#pragma omp target
  ;
  copy_from_the_stack();
}
