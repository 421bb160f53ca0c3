// BUILD: %cc %s -o %t
// RUN: %t 2>&1 | FileCheck %s

#include <ferry.h>

int main(void) {
  int quiet = 0, loud[4];
#pragma omp target enter data map(to : quiet)
  // CHECK-NOT: quiet
  __tgt_set_info_flag(0x08);
#pragma omp target enter data map(alloc : loud)
  // CHECK: Creating new map entry with {{.*}} Size=16, Name=loud
  ompx_dump_mapping_tables();
  // CHECK: OpenMP Host-Device pointer mappings
  // CHECK-DAG: count 1, holds 0 loud
  // CHECK-DAG: count 1, holds 0 quiet
  return !__tgt_print_device_info(0);
  // CHECK: omptarget device 0:
  // CHECK: warp size
}
