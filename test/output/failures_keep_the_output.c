// What a kernel printed before it failed is shown, and the host follows no pointer that it is given.
//
// REQUIRES: gpu
// BUILD: %cc -w -O2 -D_FORTIFY_SOURCE=2 %s -o %t
// RUN: not %t fault 2>&1 | FileCheck %s --check-prefixes=CHECK,FAULT
// RUN: not %t abort 2>&1 | FileCheck %s --check-prefixes=CHECK,ABORT
// RUN: not %t stream 2>&1 | FileCheck %s --check-prefixes=CHECK,STREAM
// RUN: not %t overflow 2>&1 | FileCheck %s --check-prefixes=CHECK,OVERFLOW

#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments) {
  char how = arguments[1][0], small[4];
  int *stray = (int *)(8l * count);
#pragma omp target map(small) is_device_ptr(stray)
  {
    // CHECK-COUNT-1000: step
    for (int i = 0; i < 1000; i++)
      printf("step %d\n", i);
    // FAULT-NEXT: omptarget error: {{.*}}the kernel failed
    if (how == 'f')
      *stray = 1;
    // ABORT-NEXT: omptarget device error: team 0, thread 0: abort() was called
    if (how == 'a')
      abort();
    // STREAM-NEXT: omptarget error: {{.*}}a kernel writes to 0x10, which is not an open file
    if (how == 's')
      fputs("text", (FILE *)stray);
    // OVERFLOW-NEXT: buffer overflow detected: the buffer has only 4 bytes
    if (how == 'o') {
      char own[4];
      sprintf(own, "%d", 1000 * count);
      small[0] = own[0];
    }
  }
  // CHECK-NOT: went on
  puts("went on");
}
