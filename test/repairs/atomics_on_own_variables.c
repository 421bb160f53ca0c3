// An atomic can act on a thread's own variable, also where only the run tells whose it is.
//
// BUILD: %cc -O0 %s -o %t.O0 && %cc -O2 %s -o %t.O2
// RUN: %t.O0
// RUN: %t.O2
// BUILD: %cc -Os -g %s -o %t.g
// RUN: %t.g

#include "../device/expect.h"

static __attribute__((noinline)) int bump(int *counter) {
  int before;
#pragma omp atomic capture
  before = (*counter)++;
  return before;
}

int main(int argc, char **argv) {
  int results[64], shared = 0, start = 3;
#pragma omp target teams distribute parallel for map(from : results) map(shared) firstprivate(start)
  for (int i = 0; i < COUNT(results); i++) {
    int own[2] = {i, 0};
    float product = 1.5f;
#pragma omp atomic
    product *= 1 + argc;
#pragma omp atomic
    start += 0;
#pragma omp atomic
    own[argc] += 5;
    bump(i % 2 ? &own[0] : &shared);
    results[i] = own[0] + own[1] + product + start;
  }
  for (int i = 0; i < COUNT(results); i++)
    EXPECT(results[i], i + i % 2 + 5 + 3 + 3);
  EXPECT(shared, 32);
  return failures;
}
