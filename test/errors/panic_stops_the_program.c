// No compiler makes this call, so it trips one of the runtime's own assertions.
//
// REQUIRES: host
// BUILD: %cc %s -o %t
// RUN: not %t 2>&1 | FileCheck %s --implicit-check-not="went on"
// CHECK: omptarget error: Ferry panicked at {{.*}} has 2 arguments
// CHECK-NEXT: This is a bug in Ferry.

#include <stdio.h>

void __kmpc_parallel_60(void *, int, int, int, int, void (*)(void), void *, void **, long);

static void body(void) {}

int main(void) {
#pragma omp target
  ;
  __kmpc_parallel_60(NULL, 0, 1, 1, 0, body, NULL, (void *[]){NULL, NULL}, 2);
  printf("went on\n");
}
