// No two readings of `omp_get_wtime` in a thread are the same.
//
// REQUIRES: gpu
// BUILD: %cc -O2 %s -o %t
// RUN: %t

#include "../Inputs/expect.h"

int main(void) {
  double times[100], tick;
#pragma omp target map(from : times, tick)
  {
    for (int i = 0; i < 100; i++)
      times[i] = omp_get_wtime();
    tick = omp_get_wtick();
  }
  for (int i = 1; i < 100; i++)
    EXPECT(times[i] > times[i - 1]);
  EXPECT(tick > 0);
}
