// A program for this device has no problem, and is not run.
//
// BUILD: %cc -fopenmp-version=52 %s -o %t
// RUN: %ferry doctor %t | FileCheck %s -DTARGET=%for \
// RUN:   --implicit-check-not=problem --implicit-check-not=constructed
// CHECK: ok ferry
// CHECK: ok runtime it would load this Ferry's {{.*}}libomptarget.so.22.1, through
// CHECK-NEXT: ok images {{.*}}doctor.c.tmp has code for
// CHECK-NEXT: devices it would use {{.*}}([[TARGET]])
//
// RUN: %ferry doctor --json %t | python3 -m json.tool --compact | FileCheck %s --check-prefix=JSON
// JSON: "status":"ok","subject":"runtime"
// JSON-SAME: "is_healthy":true,"libomptarget":"/{{.*}}/libomptarget.so.22.1"
//
// RUN: ROCM_PATH=%t.none %ferry doctor | FileCheck %s --check-prefix=MATH
// MATH: ocml ROCM_PATH is {{.*}}.none, which has no {{.*}}ocml.bc
//
// RUN: not env OMP_TARGET_OFFLOAD=' Disabled' OMP_DEFAULT_DEVICE=99 FERRY_ON=gpu %ferry doctor %t \
// RUN:   | FileCheck %s --check-prefix=SETTINGS
// SETTINGS: warning settings FERRY_ON is ignored: expected one of
// SETTINGS: problem settings OMP_TARGET_OFFLOAD is disabled
// SETTINGS: problem settings OMP_DEFAULT_DEVICE is 99, and the devices are 0 to

#include <stdio.h>

__attribute__((constructor)) static void announce(void) { printf("constructed\n"); }
#pragma omp declare target enter(announce)

int main(void) {
#pragma omp target
  ;
}
