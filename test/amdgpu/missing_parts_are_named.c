// No ROCm, no GPU and a missing function each have a message of their own. Where the program can do
// without the GPU, it does.
//
// REQUIRES: host
// UNSUPPORTED: rocm
// BUILD: %ferry cc --for gfx90a %s -o %t
// BUILD: %ferry cc --for gfx90a,host %s -o %t.both
// BUILD: rm -rf %t.old %t.broken && mkdir -p %t.old/lib %t.broken/lib
// BUILD: clang -DDRIVER -fPIC -shared %s -o %t.old/lib/libamdhip64.so.5
// BUILD: echo text > %t.broken/lib/libamdhip64.so.6
//
// RUN: says() { \
// RUN:   not "${@:2}" %t 2>&1 | FileCheck %s --check-prefixes=STOPS,$1 \
// RUN:   && OMP_TARGET_OFFLOAD=default "${@:2}" %t 2>&1 | FileCheck %s --check-prefixes=WARNS,$1,ALONE \
// RUN:   && "${@:2}" %t.both 2>&1 | FileCheck %s --check-prefix=HOST --implicit-check-not=omptarget; }
// RUN: says NO_ROCM env ROCM_PATH=%t.none
// RUN: says NO_GPU env HIP_STAND_IN_GPUS= %S/Inputs/on_stand_in.sh 5 -
// RUN: says NO_GPU env HIP_STAND_IN_GPUS= %S/Inputs/on_stand_in.sh 6 -
// RUN: says OLD env ROCM_PATH=%t.old
// RUN: says BROKEN env ROCM_PATH=%t.broken
//
// STOPS: omptarget error: {{.*}} mandatory, but there is no device
// WARNS: omptarget warning: there is no device, so target regions run on the host
// NO_ROCM: AMD's ROCm was not found (no libamdhip64.so.7, .6 or .5 in {{.*}}.none/lib,
// NO_GPU: AMD's HIP runtime finds no GPU
// OLD: libamdhip64.so.5 lacks hipRuntimeGetVersion, {{.*}}, hipModuleLaunchKernel; a newer ROCm
// BROKEN: libamdhip64.so.6 cannot be loaded
// ALONE: 0 devices, result 42
// HOST: 4 devices, result 42

#ifdef DRIVER
int hipInit(unsigned flags) { __builtin_trap(); }
#else
#include <omp.h>
#include <stdio.h>

int main(void) {
  int result = 0;
#pragma omp target map(result)
  result = 42;
  printf("%d devices, result %d\n", omp_get_num_devices(), result);
}
#endif
