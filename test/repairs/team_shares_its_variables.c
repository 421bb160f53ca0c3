// A team has one copy of a variable that its threads share, also in a kernel with no sequential part.
//
// BUILD: %cc -O0 %s -o %t.O0 && %cc -O2 %s -o %t.O2
// RUN: %t.O0
// RUN: %t.O2
// BUILD: %cc -O0 -g %s -o %t.g
// RUN: %t.g

#include "../device/expect.h"
#include <omp.h>

static void add(int *counter) {
#pragma omp atomic
  ++*counter;
}

static void of_teams(void) {
  int counter = 10, wrong = 0;
#pragma omp target teams num_teams(2) firstprivate(counter) map(wrong)
#pragma omp parallel num_threads(40)
  {
    add(&counter);
#pragma omp barrier
    if (counter != 10 + omp_get_num_threads())
      add(&wrong);
  }
  EXPECT(wrong, 0);
}

static void of_target(void) {
  _Alignas(64) long sums[2] = {5, 5};
  int wrong = 0;
#pragma omp target firstprivate(sums) map(wrong)
#pragma omp parallel
  {
#pragma omp for reduction(+ : sums)
    for (int i = 0; i < 100; i++)
      sums[1] += i;
    if (sums[1] != 4955 || (long)sums % 64)
      add(&wrong);
  }
  EXPECT(wrong, 0);
}

int main(void) {
  of_teams();
  of_target();
  return failures;
}
