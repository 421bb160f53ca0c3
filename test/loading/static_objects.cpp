// Offloading before main, and after it from an object that is older than the device.
//
// BUILD: %cxx %s -o %t
// RUN: %t | FileCheck %s

#include <stdio.h>

static int twice(int value) {
#pragma omp target map(tofrom : value)
  value *= 2;
  return value;
}

struct Late {
  ~Late() { printf("after main %d\n", twice(3)); }
} late;

struct Early {
  Early() { printf("before main %d\n", twice(1)); }
} early;

int main() { printf("in main %d\n", twice(2)); }

// CHECK: before main 2
// CHECK: in main 4
// CHECK: after main 6
