// A region on the host device has the stack of OMP_STACKSIZE, whichever thread starts it.
//
// REQUIRES: host
// BUILD: %cc %s -o %t
// RUN: OMP_STACKSIZE=100M %t

#include "../Inputs/expect.h"

__attribute__((noinline)) static int use_the_stack(void) {
  volatile char large[80 << 20];
  return large[0] = 1;
}

int main(void) {
  int sum = 0;
#pragma omp target map(sum)
  sum = use_the_stack();
#pragma omp parallel num_threads(2) reduction(+ : sum)
#pragma omp target map(sum)
  sum = use_the_stack();
  EXPECT(sum == 3);
}
