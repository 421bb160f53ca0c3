// A driver that lacks functions is refused when it is opened, with their names.
//
// REQUIRES: host
// BUILD: rm -rf %t.dir && mkdir %t.dir && clang -DDRIVER -fPIC -shared %s -o %t.dir/libcuda.so.1
// BUILD: %ferry cc --for sm_80 %s -o %t
// RUN: not env LD_LIBRARY_PATH=%t.dir:$LD_LIBRARY_PATH %t 2>&1 | FileCheck %s
// CHECK: there is no device
// CHECK: libcuda.so.1 lacks cuGetErrorName, {{.*}}, cuLaunchKernelEx; a driver for CUDA 12.0

#ifdef DRIVER
int cuInit(unsigned flags) { __builtin_trap(); }
#else
int main(void) {
#pragma omp target
  ;
}
#endif
