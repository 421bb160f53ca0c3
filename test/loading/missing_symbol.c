// The image lacks a variable and a kernel that the host has. Only what needs them fails.
//
// BUILD: %cc %s -o %t.whole
// BUILD: python3 %S/Inputs/rename_entries.py %t.whole %t lost_variable lost_kernel
// RUN: %t | FileCheck %s
// RUN: not %t variable 2>&1 | FileCheck %s --check-prefixes=CHECK,VARIABLE
// RUN: not %t kernel 2>&1 | FileCheck %s --check-prefixes=CHECK,KERNEL

#include <stdio.h>

#pragma omp declare target
int kept = 1, lost_variable = 2;
#pragma omp end declare target

void lost_kernel(void) {
#pragma omp target
  kept = 0;
}

int main(int argc, char **argv) {
#pragma omp target map(always, from : kept)
  kept += 10;
  printf("kept %d\n", kept);
  // CHECK: kept 11
  if (argc > 1 && argv[1][0] == 'v') {
#pragma omp target update to(lost_variable)
    // VARIABLE: symbol.c:[[@LINE-1]]: the variable `Lost_variable` of {{.*}}missing_symbol.c.tmp
  }
  if (argc > 1 && argv[1][0] == 'k')
    lost_kernel();
  // KERNEL: a kernel of {{.*}} is missing on device 0: the image has no `__omp{{.*}}Lost_kernel
}
