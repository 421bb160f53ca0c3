// A routine whose call to the plugin fails says why and returns, and the program can try again.
//
// BUILD: %cc -O1 %s -o %t
// RUN: env LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD=0 python3 %S/Inputs/fail_each_call.py %t | FileCheck %s

// CHECK: allocate recovered
// CHECK: create_queue
// CHECK: free recovered
// CHECK: pin recovered
// CHECK: unpin recovered

#include "Inputs/steps.h"
#include <ferry.h>
#include <string.h>

// A device that did not start stays that way, and a program can only give up.
#define TWICE(succeeds) ((succeeds) || (succeeds) ? (void)0 : exit(1))

int main(void) {
  int device = omp_get_default_device(), host = omp_get_initial_device();
  int in[2][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}}, out[2][4], *first, *second;
  step("allocate");
  TWICE(first = omp_target_alloc(sizeof in, device));
  TWICE(second = omp_target_alloc(sizeof in, device));
  step("copy");
  TWICE(omp_target_memset(first, 0, sizeof in, device));
  size_t volume[] = {2, 2}, at[] = {0, 1}, size[] = {2, 4};
  TWICE(
      !omp_target_memcpy_rect(first, in, sizeof(int), 2, volume, at, at, size, size, device, host));
  TWICE(!omp_target_memcpy(second, first, sizeof in, 0, 0, device, device));
  step("compute");
#pragma omp target is_device_ptr(second)
  second[0] = omp_is_initial_device() ? -1 : second[1] + second[6];
  step("fetch");
  TWICE(llvm_omp_target_lock_mem(out, sizeof out, device));
  TWICE(!omp_target_memcpy(out, second, sizeof out, 0, 0, host, device));
  llvm_omp_target_unlock_mem(out, device);
  EXPECT(memcmp(out, (int[]){9, 2, 3, 0, 0, 6, 7, 0}, sizeof out) == 0);
  omp_target_free(first, device);
  omp_target_free(second, device);
  step("end");
}
