// Each stops the program with one message that names the line, the variable and the device, after
// the program's own output.
//
// BUILD: %cc -fopenmp-version=52 %s -o %t && %cc -fopenmp-version=52 -g0 %s -o %t.bare
// RUN: not %t extend 2>&1 | FileCheck %s --check-prefixes=CHECK,EXTEND
// RUN: not %t present 2>&1 | FileCheck %s --check-prefixes=CHECK,PRESENT
// RUN: not %t update 2>&1 | FileCheck %s --check-prefixes=CHECK,UPDATE
// RUN: not %t null 2>&1 | FileCheck %s --check-prefixes=CHECK,NULL
// RUN: not %t negative 2>&1 | FileCheck %s --check-prefixes=CHECK,NEGATIVE
// RUN: not %t huge 2>&1 | FileCheck %s --check-prefixes=CHECK,HUGE
// RUN: not %t device 2>&1 | FileCheck %s --check-prefixes=CHECK,DEVICE
// RUN: not %t.bare present 2>&1 | FileCheck %s --check-prefixes=CHECK,BARE

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
  static double grid[2048];
  double *null = NULL, *pointer = grid;
  long length = -argc;
  printf("buffered\n");
  // CHECK: buffered

  if (!strcmp(argv[1], "extend")) {
#pragma omp target enter data map(to : grid[0 : 1024])
#pragma omp target enter data map(to : grid[0 : 2048])
    // EXTEND-NEXT: omptarget error: {{.*}}rules.c:[[@LINE-1]]: map(to: grid[0:2048]) extends data
    // EXTEND-SAME: that is already on device 0
    // EXTEND-NEXT: mapped 0x{{.*}} (8.0 KiB) grid[0:1024], from {{.*}}rules.c:[[@LINE-4]]
    // EXTEND-NEXT: requested 0x{{.*}} (16.0 KiB)
  }
  if (!strcmp(argv[1], "present")) {
#pragma omp target map(present, to : grid)
    grid[0] = 1;
    // PRESENT-NEXT: rules.c:[[@LINE-2]]: grid has the `present` modifier, but is not on device 0
    // BARE-NEXT: the target region at line [[@LINE-3]] of `main`: data has the `present` modifier
    // BARE: Build with -g
  }
  if (!strcmp(argv[1], "update")) {
#pragma omp target update to(present : grid)
    // UPDATE-NEXT: rules.c:[[@LINE-1]]: grid has the `present` modifier, but is not on device 0
  }
  if (!strcmp(argv[1], "null")) {
#pragma omp target enter data map(to : null[0 : 10])
    // NULL-NEXT: rules.c:[[@LINE-1]]: map(to: null[0:10]) is a section of a null pointer
  }
  if (!strcmp(argv[1], "negative")) {
#pragma omp target enter data map(to : pointer[0 : length])
    // NEGATIVE-NEXT: rules.c:[[@LINE-1]]: pointer[0:length] has a size of -16 bytes
  }
  if (!strcmp(argv[1], "huge")) {
#pragma omp target enter data map(alloc : pointer[0 : 1l << 50])
    // HUGE-NEXT: rules.c:[[@LINE-1]]: cannot allocate 8.0 PiB for pointer[{{.*}}] on device 0:
  }
  if (!strcmp(argv[1], "device")) {
#pragma omp target device(40 + argc)
    grid[0] = 1;
    // DEVICE-NEXT: rules.c:[[@LINE-2]]: there is no device 42
  }
  printf("went on\n");
  // CHECK-NOT: went on
}
