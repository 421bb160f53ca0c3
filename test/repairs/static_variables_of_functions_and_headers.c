// A `static` variable that is `declare target` may belong to a function, or come from a header.
//
// BUILD: %cc -O0 -g -Wall -Werror %s %S/Inputs/tally.c -o %t.0
// BUILD: %cxx -O2 -Wall -Werror -x c++ %s %S/Inputs/tally.c -o %t
// RUN: %t.0
// RUN: %t
// RUN: OMP_TARGET_OFFLOAD=disabled %t

#include "../Inputs/expect.h"
#include "Inputs/tally.h"

static int next(int fresh) {
  static int calls = 5, last[2];
#pragma omp declare target(calls, last)
  if (fresh) {
    calls = fresh;
#pragma omp target update to(calls)
  }
#pragma omp target
  last[1] += ++calls;
#pragma omp target update from(last)
  return last[1];
}

static int another(void) {
  static const int calls[2] = {70, 80};
#pragma omp declare target(calls)
  int found;
#pragma omp target map(from : found)
  found = calls[1];
  return found;
}

int main(void) {
  EXPECT(next(0) == 6 && next(0) == 13 && next(100) == 114 && another() == 80);
  EXPECT(add(1) == 1 && add_elsewhere(20) == 20 && add(2) == 3);
}
