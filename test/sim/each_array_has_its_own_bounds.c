// On a GPU these two share an allocation, so the stray write would land in the second.
//
// REQUIRES: sim
// BUILD: %cc -O1 %s -o %t
// RUN: %t
// RUN: not %t wrong 2>&1 | FileCheck %s

int main(int count, char **arguments) {
  double first[32] = {0}, second[32] = {0};
  int length = 32 + (count > 1);
#pragma omp target map(first, second)
  for (int i = 0; i < length; i++)
    // CHECK: wrote 8 bytes at {{.*}}, past the end of the allocation
    // CHECK-NEXT: own_bounds.c:[[@LINE+1]]
    ((volatile double *)first)[i] = second[i % 32] + 1;
  return first[31] != 1 || second[0] != 0;
}
