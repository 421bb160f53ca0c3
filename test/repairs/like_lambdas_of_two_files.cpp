// Two files give a template lambdas of one mangled name, and each gets a kernel. What they share is there once.
//
// BUILD: for n in 1 2; do printf '#define PART %%s\n#include "%%s"\n' $n %s > %t.$n.cpp || exit; done
// BUILD: %cxx -O2 %s %t.1.cpp %t.2.cpp -o %t
// RUN: %t
// RUN: %ferry inspect %t | FileCheck %s
// CHECK: 3 kernels

#include "../Inputs/expect.h"

template <class Body> void for_all(int *values, Body body) {
#pragma omp target teams distribute parallel for map(values[0 : 4])
  for (int i = 0; i < 4; i++)
    values[i] = body(values[i]);
}

template <class Number> void add_one(Number *values) {
#pragma omp target map(values[0 : 4])
  values[3]++;
}

template <int Part> int last();

#ifdef PART
static void step(int *values) {
  for_all(values, [](int value) { return value * 10 * PART; });
}

template <> int last<PART>() {
  int values[] = {1, 2, 3, 4};
  step(values);
  add_one(values);
  return values[3];
}
#else
int main() { EXPECT(last<1>() == 41 && last<2>() == 81); }
#endif
