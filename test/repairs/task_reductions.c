// Regions and host tasks that take part in one task reduction lose none of each other's updates.
//
// BUILD: %cc -O2 %s -o %t
// RUN: %t

#include "../Inputs/expect.h"

enum { TASKS = 8, STEPS = 20000 };

#pragma omp begin declare target
static void add_slowly(volatile int *sum) {
  for (int i = 0; i < STEPS; i++)
    *sum += 1;
}
#pragma omp end declare target

static void reduce(int threads) {
  int sum = 0;
#pragma omp parallel num_threads(threads)
#pragma omp single
#pragma omp taskgroup task_reduction(+ : sum)
  for (int task = 0; task < TASKS; task++) {
#pragma omp target nowait in_reduction(+ : sum)
    add_slowly(&sum);
#pragma omp task in_reduction(+ : sum)
    add_slowly(&sum);
  }
  EXPECT(sum == 2 * TASKS * STEPS);
}

int main(void) {
  for (int round = 0; round < 20; round++)
    reduce(1 + round % 2 * 3);
}
