// A region that a thread of a team starts on the host device has the stack of OMP_STACKSIZE.
//
// REQUIRES: host
// BUILD: %cc %s -o %t
// RUN: OMP_STACKSIZE=100M %t

#include "../Inputs/expect.h"

int main(void) {
  int sum = 0;
#pragma omp parallel num_threads(2) reduction(+ : sum)
#pragma omp target map(sum)
  {
    volatile char large[80 << 20];
    sum = (large[0] = 1);
  }
  EXPECT(sum == 2);
}
