// Without xnack the heap is pinned, and a kernel that would be given other memory is not started.
//
// REQUIRES: host
// BUILD: %S/Inputs/build_with_twin.sh %ferry cc gfx90a %t -O1 %s
// RUN: not %S/Inputs/on_stand_in.sh 6 %t.twin %t >%t.out 2>%t.err
// RUN: cat %t.out %t.err | FileCheck %s

#include <ferry.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#pragma omp requires unified_shared_memory

static void count_up(int *counter) {
  *counter = 1;
#pragma omp target
  ++*counter;
  printf("counted to %d\n", *counter);
}

int main(void) {
  // CHECK: counted to 2
  count_up(llvm_omp_target_alloc_shared(sizeof(int), 0));
  // CHECK-NEXT: counted to 2
  count_up(malloc(sizeof(int)));
  // CHECK-NOT: counted
  // CHECK: omptarget error: {{.*}}.c:17: {{.*}}unified_shared_memory, but counter is out of reach
  // CHECK: HSA_XNACK=1
  count_up(mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}
