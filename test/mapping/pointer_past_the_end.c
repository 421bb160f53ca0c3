// A pointer just past a mapped array is translated with the array, so it can end a loop.
//
// BUILD: %cc -O2 %s -o %t && %cc -O0 %s -o %t.O0
// RUN: %t
// RUN: %t.O0

#include "../Inputs/expect.h"

int main(void) {
  int *begin = calloc(64, sizeof *begin), *end = begin + 64;
  long count = 0;
#pragma omp target map(to : begin[0 : 64]) map(count)
  count = end - begin;
  EXPECT(count == 64);
  free(begin);

  // No other variable is taken for the end of one on the stack.
  long before[1], mapped, after[1], *neighbours[] = {before, after};
  for (int i = 0; i < 2; i++) {
    long *neighbour = neighbours[i];
#pragma omp target map(from : mapped)
    mapped = (long)neighbour;
    EXPECT(mapped == (long)neighbour);
  }
}
