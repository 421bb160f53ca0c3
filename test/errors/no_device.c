// With no image that fits, the host does the work where OpenMP allows, and that is said once.
//
// BUILD: %ferry cc --for sm_75 %s -o %t
// RUN: env OMP_TARGET_OFFLOAD= FERRY_ON=cuda %t 2>&1 | FileCheck %s --check-prefix=DEFAULT
// RUN: env OMP_TARGET_OFFLOAD=" Disabled " %t 2>&1 | FileCheck %s --check-prefix=DISABLED
// RUN: not env FERRY_ON=host %t 2>&1 | FileCheck %s --check-prefix=MANDATORY
//
// DEFAULT: omptarget warning: there is no device, so target regions run on the host
// DEFAULT-NEXT: no_device.c.tmp carries code for sm_75.
// DEFAULT: {{NVIDIA's driver|is sm_.*Rebuild it with `ferry cc --for sm_}}
// DEFAULT-NEXT: 0 devices, 2 regions on the host
//
// DISABLED-NOT: omptarget
// DISABLED: 0 devices, 2 regions on the host
//
// MANDATORY: omptarget error: {{.*}}no_device.c:{{.*}} mandatory, but there is no device
// MANDATORY-NEXT: carries code for sm_75.
// MANDATORY-NEXT: FERRY_ON allows only host devices.
//
// UNSUPPORTED: sim, sm_75

#include <omp.h>
#include <stdio.h>

int main(void) {
  int on_host = 0;
#pragma omp target data map(tofrom : on_host)
  for (int i = 0; i < 2; i++) {
#pragma omp target map(tofrom : on_host)
    on_host += omp_is_initial_device();
  }
  printf("%d devices, %d regions on the host\n", omp_get_num_devices(), on_host);
}
