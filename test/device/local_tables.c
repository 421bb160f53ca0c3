// A local table that is only read. Left to itself, LLVM 22 makes a GPU fault on it.
//
// BUILD: %cc -O3 %s -o %t
// RUN: %t

#include "expect.h"

int main(int count, char **arguments) {
  int sums[8];
#pragma omp target teams distribute parallel for map(from : sums)
  for (int i = 0; i < COUNT(sums); i++) {
    const int reversed[] = {0, 4, 2, 6, 1, 5, 3, 7};
    int squares[] = {0, 1, 4, 9, 16, 25, 36, 49};
    sums[i] = reversed[i * count] + squares[i * count];
  }
  EXPECT(sums[3], 6 + 9);
  return failures;
}
