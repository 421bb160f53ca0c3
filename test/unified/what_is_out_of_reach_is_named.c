// Memory from `mmap` is named, and `map(close, ...)` copies it.
//
// REQUIRES: gpu
// BUILD: %cc -O1 %s -o %t
// RUN: export FERRY_PAGEABLE_MEMORY=off
// RUN: not env %t 2>&1 | FileCheck %s
// RUN: %if sim %{ not env %t stored 2>&1 | FileCheck %s --check-prefix=STORED %}

#include "../Inputs/expect.h"
#include <sys/mman.h>

#pragma omp requires unified_shared_memory

int main(int count, char **arguments) {
  int *table = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  int **stored = &table, *nowhere = (int *)(16l * count);
#pragma omp target map(close, tofrom : table[0 : 1])
  *table = nowhere != NULL;
  EXPECT(*table == 1);

  if (count > 1) {
    // STORED: the kernel failed
    // STORED: is in memory from mmap
#pragma omp target
    **stored = 2;
  }
  // CHECK: omptarget error: {{.*}}.c:[[@LINE+2]]: {{.*}}unified_shared_memory, but table is out of reach
  // CHECK-NEXT: It is in memory from mmap
#pragma omp target
  *table = 3;
}
