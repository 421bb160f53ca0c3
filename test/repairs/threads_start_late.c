// A combined loop runs each iteration once, also if some threads start the kernel late.
//
// REQUIRES: sim
// BUILD: %cc -O0 %s -o %t
// RUN: for seed in $(seq 12); do FERRY_SIM_SEED=$seed %t || exit; done

#include "../device/expect.h"

int main(void) {
  int runs[700] = {0};
#pragma omp target teams distribute parallel for num_teams(7) thread_limit(64)                     \
    dist_schedule(static, 100) schedule(static) map(runs)
  for (int i = 0; i < COUNT(runs); i++) {
#pragma omp atomic
    runs[i]++;
  }
  for (int i = 0; i < COUNT(runs); i++)
    EXPECT(runs[i], 1);
  return failures;
}
