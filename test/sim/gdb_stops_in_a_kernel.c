// gdb stops on a source line of a kernel, in the thread that a condition picks, and shows its
// variables and its callers. It stops before the exit too, since gdb 13 can fail on one with threads left.
//
// REQUIRES: sim
// BUILD: %cc -O0 -g %s -o %t
// RUN: gdb -batch -nx -ex "set breakpoint pending on" -ex "tbreak square if n == 70" -ex run \
// RUN:   -ex next -ex "print result" -ex backtrace -ex "tbreak _exit" -ex continue %t 2>&1 \
// RUN:   | FileCheck %s

#include <omp.h>
#include <stdio.h>

#pragma omp begin declare target
static int square(int n) {
  // CHECK: square (n=70) at {{.*}}gdb_stops_in_a_kernel.c:[[@LINE+1]]
  int result = n * n;
  // CHECK: $1 = 4900
  return result;
}
#pragma omp end declare target

int main(void) {
  int squares[100];
#pragma omp target teams distribute parallel for map(from : squares)
  for (int i = 0; i < 100; i++)
    // CHECK: #1 {{.*}} in __omp_offloading_{{.*}}gdb_stops_in_a_kernel.c:[[@LINE+1]]
    squares[i] = square(i);
  // CHECK: last 9801
  printf("last %d\n", squares[99]);
}
