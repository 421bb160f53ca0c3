// An image with no function of its own still runs on the device that it was built for, and no other.
//
// REQUIRES: sim
// BUILD: %cc %s -o %t
// RUN: %ferry inspect %t | FileCheck %s -DTARGET=%for
// RUN: %t
// CHECK: bitcode for [[TARGET]],

#include "../Inputs/expect.h"

int level = 5;
#pragma omp declare target to(level)

int main(void) {
  level = 0;
#pragma omp target update from(level)
  EXPECT(level == 5 && omp_get_num_devices() == 1);
}
