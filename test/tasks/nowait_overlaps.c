// Two regions each wait for the other to have started, and then for the host, so the program ends
// only if all three run at once. They share an array that the first of them has to map.
//
// BUILD: %cc -O1 %s -o %t
// RUN: %t

#include "../Inputs/expect.h"
#include <ferry.h>

static int input[1] = {5};

static void meet(volatile int *flags, int me, int *result) {
#pragma omp target nowait is_device_ptr(flags) map(to : input) map(from : result[0 : 1])
  {
    flags[me] = 1;
    while (!flags[1 - me] || !flags[2])
      ;
    *result = input[0] + me;
  }
}

int main(void) {
  volatile int *flags = llvm_omp_target_alloc_host(3 * sizeof(int), omp_get_default_device());
  int results[2] = {0};
  flags[0] = flags[1] = flags[2] = 0;
  meet(flags, 0, &results[0]);
  meet(flags, 1, &results[1]);
  while (!flags[0] || !flags[1])
    ;
  flags[2] = 1;
#pragma omp taskwait
  EXPECT(results[0] == 5 && results[1] == 6 && !PRESENT(input));
}
