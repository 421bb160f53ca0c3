// A pointer before a section leads to it, even from beyond another section that starts in between.
//
// BUILD: %cc -O1 %s -o %t
// RUN: %t

#include "../Inputs/expect.h"

int main(void) {
  int cells[100] = {[90] = 7}, *inner = cells + 10, *between = cells + 50, seen = 0;
#pragma omp target data map(to : cells[90 : 10]) map(to : inner[10 : 10])
#pragma omp target map(from : seen)
  seen = between[40];
  EXPECT(seen == 7);
}
