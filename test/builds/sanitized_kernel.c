// A sanitizer sees into the host devices' kernels.
//
// REQUIRES: host
// BUILD: %cc -O1 -fsanitize=address %s -o %t
// RUN: %t
// RUN: not %t beyond 2>&1 | FileCheck %s
// CHECK: AddressSanitizer: global-buffer-overflow

#pragma omp begin declare target
int primes[4] = {2, 3, 5, 7};
#pragma omp end declare target

int main(int argc, char **argv) {
  int last = 0;
#pragma omp target map(from : last)
  last = primes[2 + argc];
  return last != 7;
}
