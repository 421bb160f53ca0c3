// An image that Ferry 0.1.0 built for AMD's GPUs prints and stops through its ring. This kernel writes
// what that device runtime did.
//
// REQUIRES: amdgcn
// BUILD: %cc -O1 %s -o %t
// RUN: %t | FileCheck %s
// RUN: not %t stop 2>&1 | FileCheck %s --check-prefixes=CHECK,STOP
// CHECK: x=-7;
// STOP: omptarget error: {{.*}}the kernel failed

#pragma omp begin declare target
__attribute__((used, visibility("protected"))) volatile unsigned long *__ferry_output;
__attribute__((used, visibility("protected"))) long __ferry_output_cursor;
#pragma omp end declare target

enum { HAS_STOPPED = 2, WORDS = 16 };

int main(int count, char **arguments) {
#pragma omp target
  {
    const unsigned long record[] = {6, 7, 0x0a3b64253d7325, 1, 'x', -7};
    for (int i = 5; i >= 0; i--)
      __ferry_output[WORDS + i] = record[i];
    if (count > 1) {
      __ferry_output[HAS_STOPPED] = 1;
#ifdef __AMDGCN__
      __builtin_amdgcn_endpgm();
#endif
    }
  }
}
