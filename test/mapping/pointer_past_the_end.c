// A pointer just past a mapped array is translated with the array, so it can end a loop.
//
// BUILD: %cc -O2 %s -o %t
// RUN: %t

#include "../Inputs/expect.h"

int main(void) {
  int *begin = calloc(64, sizeof *begin), *end = begin + 64;
  long count = 0;
#pragma omp target map(to : begin[0 : 64]) map(count)
  count = end - begin;
  EXPECT(count == 64);
  free(begin);
}
