// An element that a region does not ask for need not be mapped.
//
// BUILD: %cc -O2 %s -o %t
// BUILD: %cc -O2 -g %s -o %t.g
// RUN: %t
// RUN: %t.g

#include "../Inputs/expect.h"

enum { CELLS = 1 << 24 };

int main(int count, char **arguments) {
  static char table[CELLS] = {5};
  int none = count - 1, alone, seen[100], square[2][2] = {{1, 2}, {3, 4}};
#pragma omp target map(to : table[0 : none]) map(from : alone)
  alone = none ? table[0] : 1;
#pragma omp target teams distribute parallel for map(to : table[0 : count]) firstprivate(square)
  for (int i = 0; i < 100; i++)
    seen[i] = (none ? table[CELLS - 1] : table[0]) + square[1][1] + sizeof square;
  EXPECT(alone == 1 && seen[99] == 25);
}
