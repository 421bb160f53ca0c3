// A program with a whole image and a damaged one runs the first, and says so once: the other may
// have been its GPU's.
//
// REQUIRES: host
// BUILD: %ferry cc --for host,sm_90 %s -o %t
// BUILD: python3 %S/Inputs/damage_image.py length %t %t.damaged 1
// RUN: %t.damaged 2>&1 | FileCheck %s --implicit-check-not=warning
// CHECK: omptarget warning: image 1 of {{.*}}.damaged is damaged, and is not used: it is cut short
// CHECK: ran on 2 devices

#include <stdio.h>

int main(void) {
  int count = 0;
  for (int device = 0; device < 2; device++) {
#pragma omp target device(device) map(count)
    count++;
  }
  printf("ran on %d devices\n", count);
}
