// A kernel that stops says where and why, and the program ends with an error.
//
// REQUIRES: gpu
// BUILD: %cxx -O2 -fopenmp-target-debug=1 %s -o %t
// RUN: not %t 0 2>&1 | FileCheck %s --check-prefixes=CHECK,ASSERT
// RUN: not %t 1 2>&1 | FileCheck %s --check-prefixes=CHECK,ABORT
// RUN: not %t 2 2>&1 | FileCheck %s --check-prefixes=CHECK,EXIT
// RUN: not %t 3 2>&1 | FileCheck %s --check-prefixes=CHECK,THROW
// RUN: not %t 4 2>&1 | FileCheck %s --check-prefixes=CHECK,DIRECTIVE
// RUN: env LIBOMPTARGET_DEVICE_RTL_DEBUG=1 not %t 5 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,RUNTIME
// RUN: %t 5 | FileCheck %s --check-prefix=UNCHECKED

#include <array>
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <omp.h>

static void fail(int how) {
  omp_lock_t lock;
  switch (how) {
  case 0:
    // ASSERT: team 1, thread 5: {{.*}}.cpp:[[#@LINE+1]]: assertion `how > 0` failed
    assert(how > 0);
    break;
  case 1:
    // ABORT: team 1, thread 5: abort() was called
    abort();
  case 2:
    // EXIT: team 1, thread 5: exit(-3) was called
    exit(-3);
  case 3:
    // THROW: team 1, thread 5: std::out_of_range was thrown: array::at
    std::array<int, 2>().at(how) = 0;
    break;
  case 4: {
    // DIRECTIVE: team 1, thread 5: no such case
#pragma omp error at(execution) message("no such case")
    break;
  }
  case 5:
    // RUNTIME: team 1, thread 5: device-rtl/src/locks.rs:{{[0-9]+}}: assertion `was_locked` failed
    omp_init_lock(&lock);
    omp_unset_lock(&lock);
  }
}

int main(int, char **arguments) {
  int how = atoi(arguments[1]);
#pragma omp target teams num_teams(2) thread_limit(8)
#pragma omp parallel
  if (omp_get_team_num() == 1 && omp_get_thread_num() == 5)
    fail(how);
  // CHECK-NOT: carried on
  // UNCHECKED: carried on
  puts("carried on");
}
