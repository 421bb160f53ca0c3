// Each device gets the image that suits it best, and data can go from one kind to another.
//
// REQUIRES: host || cuda
// BUILD: %ferry cc --for host,sm_75,sm_80,%for %s -o %t
// RUN: %t | FileCheck %s --check-prefixes=CHECK,%device -DTARGET=%for
// cuda: device 0 runs [[TARGET]]
// host: device {{[0-9]+}} runs host
// CHECK: visited by all

#include "../Inputs/expect.h"

#ifndef __CUDA_ARCH__
#define __CUDA_ARCH__ 0
#endif

int main(void) {
  int count = omp_get_num_devices(), from = omp_get_initial_device(), visits = 0, *last = &visits;
  for (int device = 0; device < count; from = device++) {
    int architecture = 0, *here = omp_target_alloc(sizeof(int), device);
    EXPECT(omp_target_memcpy(here, last, sizeof(int), 0, 0, device, from) == 0);
#pragma omp target device(device) map(tofrom : architecture) is_device_ptr(here)
    {
      architecture = __CUDA_ARCH__ / 10;
      ++*here;
    }
    printf(architecture ? "device %d runs sm_%d\n" : "device %d runs host\n", device, architecture);
    last = here;
  }
  EXPECT(omp_target_memcpy(&visits, last, sizeof(int), 0, 0, count, from) == 0);
  EXPECT(count >= 4 && visits == count);
  printf("visited by all\n");
}
