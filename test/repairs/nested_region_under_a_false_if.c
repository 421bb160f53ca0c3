// A team's region whose `if` is false has one thread, and can start another region.
//
// BUILD: %cc -O0 -g %s -o %t.O0
// BUILD: %cc -O2 %s -o %t.O2
// RUN: %t.O0
// RUN: %t.O2
// RUN: OMP_TARGET_OFFLOAD=disabled %t.O2

#include "../Inputs/expect.h"
#include <omp.h>

int main(int count, char **arguments) {
  int sums[20], threads[20];
#pragma omp target teams distribute parallel for if (parallel : count > 1)
  for (int i = 0; i < 20; i++) {
    int sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(4)
    for (int j = 0; j < i; j++)
      sum += j;
    sums[i] = sum;
    threads[i] = omp_get_num_threads();
  }
  for (int i = 0; i < 20; i++)
    EXPECT(sums[i] == i * (i - 1) / 2 && threads[i] == 1);
}
