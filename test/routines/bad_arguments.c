// A routine that cannot do its work says why, returns its failure value, and changes nothing.
//
// BUILD: %cc %s -o %t
// RUN: env OMP_TARGET_OFFLOAD=default %t 2>&1 | FileCheck %s

#include "../Inputs/expect.h"
#include <stdint.h>

int main(void) {
  int host = omp_get_initial_device(), a[8] = {0};
  char *memory = omp_target_alloc(32, 0);

  EXPECT(omp_target_alloc(8, 77) == NULL);
  // CHECK: omptarget error: omp_target_alloc: there is no device 77
  // CHECK-NEXT: The devices are 0 to
  EXPECT(omp_target_alloc((size_t)1 << 60, 0) == NULL && omp_target_alloc(SIZE_MAX, 0) == NULL);
  // CHECK-COUNT-2: omp_target_alloc: cannot allocate {{.*}} on device 0:

  EXPECT(omp_target_memcpy(NULL, a, 4, 0, 0, 0, host) != 0);
  // CHECK: omp_target_memcpy: the pointer is null
  EXPECT(omp_target_memcpy(memory, a, 32, 1, 0, 0, host) != 0);
  // CHECK: omp_target_memcpy: 32 bytes from offset 1 overrun the 32 at 0x{{.*}} on device 0
  EXPECT(omp_target_memcpy(memory, a, SIZE_MAX, 0, 0, 0, host) != 0);
  // CHECK: omp_target_memcpy: a length of {{.*}} overflows
  EXPECT(omp_target_memcpy((void *)0x12345000, a, 4, 0, 0, 0, host) != 0);
  // CHECK: omp_target_memcpy: {{.*}}0x12345000 is not memory{{.*}} on device 0
  EXPECT(omp_target_memset(NULL, 0, 4, 0) == NULL);
  // CHECK: omp_target_memset: the pointer is null

  size_t two[] = {2}, three[] = {3}, zero[] = {0};
  EXPECT(omp_target_memcpy_rect(memory, a, 4, 1, two, two, zero, three, three, 0, host) != 0);
  // CHECK: omp_target_memcpy_rect: the volume, at its offset, does not fit in the array

  omp_target_free(a, 0);
  // CHECK: omp_target_free: 0x{{.*}} is not the start of memory that is allocated on device 0

#pragma omp target enter data map(to : a)
  EXPECT(omp_target_associate_ptr(a, memory, 32, 0, 0) != 0);
  // CHECK: omp_target_associate_ptr: the host memory already has other storage on device 0
  // CHECK-NEXT: mapped {{.*}} a, from {{.*}}bad_arguments.c:[[@LINE-3]]
  EXPECT(omp_target_disassociate_ptr(a, 0) != 0);
  // CHECK: omp_target_disassociate_ptr: 0x{{.*}} is not associated with memory on device 0
  EXPECT(PRESENT(a) && omp_get_mapped_ptr(a, 0) != memory);
  EXPECT(omp_target_memcpy(memory, a, 32, 0, 0, 0, host) == 0);
}
