// REQUIRES: gpu
// BUILD: %cc -O2 -g %s -o %t
// RUN: not %t region 2>&1 | FileCheck %s
// RUN: not %t ahead 2>&1 | FileCheck %s
// RUN: not %t data 2>&1 | FileCheck %s
// CHECK: error: {{.*}}: map({{.*}}: cells[0:8]) names memory that is already on device 0
// CHECK-NEXT: is_device_ptr

#include <omp.h>

int main(int argc, char **argv) {
  int *cells = omp_target_alloc(8 * sizeof(int), omp_get_default_device());
  if (argv[1][0] == 'r') {
#pragma omp target map(cells[0 : 8])
    cells[0] = 1;
  } else if (argv[1][0] == 'a') {
#pragma omp target map(to : cells[0 : 8])
    cells[0] = 1;
  } else {
#pragma omp target enter data map(to : cells[0 : 8])
  }
}
