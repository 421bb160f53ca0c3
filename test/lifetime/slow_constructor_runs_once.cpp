// A thread waits for another that is loading the image, however long its constructors take.
//
// REQUIRES: host || (sim && nvptx)
// BUILD: %cxx -O1 %s -o %t
// RUN: %t | FileCheck %s

#include <cstdio>
#include <omp.h>

#pragma omp begin declare target
struct Table {
  bool is_ready = false;
  Table() {
    if (!omp_is_initial_device()) {
      std::puts("filling the table");
      const double end = omp_get_wtime() + 3.5;
      while (!is_ready)
        is_ready = omp_get_wtime() > end;
    }
  }
} table;
#pragma omp end declare target

int main() {
  int ready = 0;
#pragma omp parallel num_threads(3) reduction(+ : ready)
#pragma omp target map(ready)
  ready += table.is_ready;
  // CHECK: filling the table
  // CHECK-NOT: filling
  // CHECK: ready for 3
  std::printf("ready for %d\n", ready);
}
