// A kernel uses a shared library's functions and variables, of which a device has one each.
//
// BUILD: rm -rf %t.dir && mkdir -p %t.dir/changed
// BUILD: %cxx -O2 -fPIC -shared -DSTEP=10 %S/Inputs/lender.cpp -o %t.dir/liblender.so
// BUILD: llvm-strip %t.dir/liblender.so
// BUILD: %cxx -O2 %s -L%t.dir -llender -o %t
// BUILD: %cxx -c %s -o %t.o && cd %t.dir && %cxx %t.o liblender.so -o %t.by_path
// BUILD: %cxx -O2 -fPIC -shared -DSTEP=20 %S/Inputs/lender.cpp -o %t.dir/changed/liblender.so
// RUN: export LD_LIBRARY_PATH=%t.dir:$LD_LIBRARY_PATH
// RUN: %t
// RUN: %t.by_path
//
// A GPU's image has a copy of the functions, which must not outlive them.
// RUN: not env LD_LIBRARY_PATH=%t.dir/changed:$LD_LIBRARY_PATH %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=%if host %{HOST%} %else %{GPU%}
// HOST: expected first == 111
// GPU: That library has changed. Link with it again.

#include "../Inputs/expect.h"
#include "Inputs/lender.h"

int main(int count, char **) {
  int first, scaled, prime;
#pragma omp target map(from : first)
  first = count_call();
  EXPECT(first == 111);
  EXPECT(count_in_library() == 122 + 2);

  factor = 6;
#pragma omp target update to(factor)
#pragma omp target map(from : scaled, prime)
  {
    Scaler seven(7);
    const Scaler *volatile any = &seven;
    scaled = any->scale(1);
    prime = primes[count];
    factor++;
  }
  EXPECT(scaled == 42 && prime == 3 && factor == 6);
  EXPECT(count_in_library() == 133 + 7);
  EXPECT(count_call() == 111);
}
