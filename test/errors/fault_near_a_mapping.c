// Where the device tells a fault's address, the message names the data that it is nearest to.
//
// REQUIRES: sim
// BUILD: %cc -O1 %s -o %t
// RUN: not %t past 2>&1 | FileCheck %s --check-prefix=PAST
// RUN: not %t freed 2>&1 | FileCheck %s --check-prefix=FREED
// RUN: not %t unattached 2>&1 | FileCheck %s --check-prefix=UNATTACHED

#include <omp.h>

static double field[512];

int main(int count, char **arguments) {
  char mistake = arguments[1][0];
  int length = 511 + count;
  if (mistake == 'p') {
#pragma omp target map(field)
    // PAST: is 8 B past the end of field, from {{.*}}fault_near_a_mapping.c:[[@LINE-1]] (4.0 KiB)
    field[length] = 1;
  }

  if (mistake == 'f') {
    double *kept;
#pragma omp target data map(field)
    // FREED: is at byte 16 of field, from {{.*}}.c:[[@LINE-1]] (4.0 KiB), which has been unmapped
    kept = omp_get_mapped_ptr(field, omp_get_default_device());
#pragma omp target is_device_ptr(kept)
    kept[2] = 1;
  }

  struct {
    double *values;
  } grid = {field};
#pragma omp target data map(field)
#pragma omp target map(grid)
  // UNATTACHED: is the host's address of field
  // UNATTACHED-NEXT: without being attached
  grid.values[0] = 1;
}
