// Destructors of every kind can still use and free the heap.
//
// REQUIRES: gpu
// BUILD: %cxx -O1 %s -o %t
// RUN: env FERRY_PAGEABLE_MEMORY=off %t | FileCheck %s

#include <cstdio>
#include <cstdlib>
#include <vector>

#pragma omp requires unified_shared_memory

static struct Field {
  std::vector<int> values = std::vector<int>(1 << 20);
  // CHECK: field 1
  ~Field() { printf("field %d\n", values.back()); }
} field;

static int *late;

// CHECK-NEXT: late 2
__attribute__((destructor)) static void at_the_very_end() {
  printf("late %d\n", *late);
  free(late);
}

int main() {
  int *last = &field.values.back();
#pragma omp target
  *last = 1;
  int *block = late = static_cast<int *>(malloc(40 << 20));
#pragma omp target
  *block = 2;
}
