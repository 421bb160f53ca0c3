// The destructors of a kernel's static local variables run at the end, the latest first.
//
// REQUIRES: gpu
// BUILD: %cxx -O1 %s -o %t
// RUN: %t | FileCheck %s --implicit-check-not=destroyed
// CHECK: destroyed 1
// CHECK-NEXT: destroyed 2

#include <cstdio>

#pragma omp begin declare target
struct Noisy {
  int number;
  Noisy(int number) : number(number) {}
  ~Noisy() { printf("destroyed %d\n", number); }
};

template <int number> int use() {
  static Noisy noisy(number);
  return noisy.number;
}
#pragma omp end declare target

int main(int argc, char **) {
  int sum = 0;
#pragma omp target map(sum)
  {
    sum = use<2>();
    sum += argc > 1 ? use<3>() : use<1>();
    sum += use<2>();
  }
  return sum != 5;
}
