// Each kernel has the same mode, grid and output whether the runtime's
// assertions are switched on, switched off, or removed from its source.
//
// REQUIRES: gpu
// BUILD: %cc -O2 -fopenmp-target-debug=1 %s -o %t.on
// BUILD: %cc -O2 %s -o %t.off
// BUILD: rm -rf %t.tree && cp -a %lib/.. %t.tree
// BUILD: cp -r %root/build/unchecked/. %t.tree/lib
// BUILD: %t.tree/bin/ferry cc --for %for -O2 -fopenmp-target-debug=1 %s -o %t.removed
// BUILD: rm -r %t.tree
//
// RUN: export LIBOMPTARGET_DEVICE_RTL_DEBUG=1 LIBOMPTARGET_INFO=16
// RUN: for build in on off removed; do %t.$build > %t.$build.out 2>&1 || exit; done
// RUN: diff %t.on.out %t.removed.out
// RUN: diff %t.off.out %t.removed.out
// RUN: FileCheck %s < %t.on.out
//
// The builds do differ: only one notices a lock that is released twice.
// RUN: not %t.on twice 2>&1 | grep 'assertion `was_locked` failed'
// RUN: %t.removed twice

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#define SHOW(name) fprintf(stderr, "%s: %d\n", name, result), result = 0

int main(int releases, char **arguments) {
  int result = 0, limit = 40;

  // CHECK: query: 1
#pragma omp target map(result)
  result = omp_get_num_threads();
  SHOW("query");

  // CHECK: {{ }}SPMD mode
  // CHECK-NEXT: combined: 4950
#pragma omp target teams distribute parallel for reduction(+ : result)
  for (int i = 0; i < 100; i++)
    result += i;
  SHOW("combined");

  // CHECK: Generic-SPMD mode
  // CHECK-NEXT: partial team: 90
#pragma omp target teams distribute num_teams(2) map(result)
  for (int row = 0; row < 2; row++) {
    int sum = 0;
#pragma omp parallel for num_threads(5) reduction(+ : sum)
    for (int i = 0; i < 10; i++)
      sum += i;
#pragma omp atomic
    result += sum;
  }
  SHOW("partial team");

  // CHECK: Generic mode
  // CHECK-NEXT: heap and lock: 40
#pragma omp target thread_limit(limit) map(result)
  {
    omp_lock_t *lock = malloc(sizeof *lock);
    omp_init_lock(lock);
#pragma omp parallel
    {
      omp_set_lock(lock);
      result++;
      omp_unset_lock(lock);
#pragma omp barrier
    }
    omp_set_lock(lock);
    for (int i = 0; i < releases; i++)
      omp_unset_lock(lock);
    free(lock);
  }
  SHOW("heap and lock");

  // CHECK: nested: 2
#pragma omp target map(result)
#pragma omp parallel num_threads(1)
#pragma omp parallel
#pragma omp task
  result = omp_get_level();
  SHOW("nested");
}
