// `printf` in a kernel is the driver's, which the simulator stands in for.
//
// REQUIRES: gpu
// BUILD: %cc -O2 %s -o %t
// RUN: %t | FileCheck %s --strict-whitespace --match-full-lines

#include <stdio.h>

int main(void) {
  int arguments = 0;
#pragma omp target map(arguments)
  {
    // CHECK:[-7] [  42] [42  ] [+0042] [0xff] [17] [4294967295]
    printf("[%d] [%4i] [%-4d] [%+05d] [%#x] [%o] [%u]\n", -7, 42, 42, 42, 255, 15, -1);
    // CHECK-NEXT:[1] [-9000000000] [2] [ffffffffffffffff] [-3]
    printf("[%d] [%ld] [%d] [%llx] [%hd]\n", 1, -9000000000, 2, -1ll, (short)-3);
    // CHECK-NEXT:[x] [1.500000] [  3.14] [1.000000e+10] [0.0001]
    printf("[%c] [%f] [%6.2f] [%e] [%g]\n", 'x', 1.5f, 3.14159, 1e10, 1e-4);
    // CHECK-NEXT:[text] [te] [  text] [100%]
    arguments = printf("[%s] [%.2s] [%6s] [100%%]\n", "text", "text", "text");
  }
  // CHECK-NEXT:3 arguments
  printf("%d arguments\n", arguments);
}
