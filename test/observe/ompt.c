// A tool hears of each construct and routine in the specification's order, and gets a device trace.
//
// BUILD: %cc -O1 %s -o %t
// BUILD: clang -Wall -Werror -shared -fPIC %S/Inputs/tool.c -o %t.so
// RUN: OMP_TOOL_LIBRARIES=%t.so %t > %t.log
// RUN: grep callback: %t.log | FileCheck %s
// RUN: grep record: %t.log | FileCheck %s --check-prefix=TRACE
// RUN: OLDER=1 OMP_TOOL_LIBRARIES=%t.so %t | grep older: | FileCheck %s --check-prefix=OLDER

#include <omp.h>

int main(void) {
  int values[4] = {1};
  // CHECK: the host follows the devices 1
  // CHECK-NEXT: initialize 0
  // CHECK-NEXT: load 0, has bytes 1

#pragma omp target teams num_teams(1) map(values)
  values[0] = 42;
  // CHECK-NEXT: begin target #1, has caller 1
  // CHECK-NEXT: map 1 of 16, flags 3, is placed 1
  // CHECK-NEXT: begin alloc 16 #1
  // CHECK-NEXT: end alloc 16 #1
  // CHECK-NEXT: begin to 16 #1
  // CHECK-NEXT: end to 16 #1
  // CHECK-NEXT: begin submit 1 #1
  // CHECK-NEXT: end submit 1 #1
  // CHECK-NEXT: begin from 16 #1
  // CHECK-NEXT: end from 16 #1, brought 42
  // CHECK-NEXT: begin delete 16 #1
  // CHECK-NEXT: end delete 16 #1
  // CHECK-NEXT: end target #1

  // TRACE: alloc 16, in order 1
  // TRACE-NEXT: to 16, in order 1
  // TRACE-NEXT: kernel of 1 teams, takes time 1
  // TRACE-NEXT: from 16, in order 1
  // TRACE-NEXT: delete 16, in order 1

  // OLDER: begin target
  // OLDER-NEXT: alloc 16
  // OLDER-NEXT: to 16
  // OLDER-NEXT: submit 1
  // OLDER-NEXT: from 16
  // OLDER-NEXT: delete 16
  // OLDER-NEXT: end target

#pragma omp target enter data map(alloc : values) nowait
#pragma omp taskwait
  // CHECK-NEXT: begin enter nowait #2
  // CHECK: end alloc 16 #2
  // CHECK-NEXT: end enter nowait #2

#pragma omp target update to(values[0 : 2])
  // CHECK-NEXT: begin update #3
  // CHECK-NEXT: begin to 8 #3
  // CHECK: end update #3

#pragma omp target exit data map(delete : values)
  // CHECK-NEXT: begin exit #4
  // CHECK: end delete 16 #4
  // CHECK-NEXT: end exit #4

  void *buffer = omp_target_alloc(8, 0);
  omp_target_memcpy(buffer, values, 8, 0, 0, 0, omp_get_initial_device());
  omp_target_associate_ptr(values, buffer, 8, 0, 0);
  omp_target_disassociate_ptr(values, 0);
  omp_target_free(buffer, 0);
  // CHECK: end alloc 8 #0
  // CHECK: end to 8 #0
  // CHECK: end associate 8 #0
  // CHECK: end disassociate 8 #0
  // CHECK: end delete 8 #0

  // The last buffer is not full, and comes back at the end.
  // TRACE: disassociate 8
  // TRACE-NEXT: delete 8
  // CHECK-NEXT: finalize 0
  // CHECK-NEXT: the tool ends
  return values[0] != 42;
}
