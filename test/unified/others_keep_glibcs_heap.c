// Only a program with the directive has Ferry's `malloc`, and where kernels can use pageable memory
// that leaves the work to glibc.
//
// REQUIRES: sim || host
// BUILD: %cc -O2 %s -o %t.plain && %cc -O2 -DUNIFIED %s -o %t.unified
// RUN: llvm-nm --defined-only %t.plain | not grep -w malloc
// RUN: %t.plain && env FERRY_PAGEABLE_MEMORY=off %t.plain && env %t.unified
// RUN: %if sim %{ not env FERRY_PAGEABLE_MEMORY=off %t.unified %}

#include "../Inputs/expect.h"
#include <malloc.h>

#ifdef UNIFIED
#pragma omp requires unified_shared_memory
#endif

static void expect_glibc(void) {
  static void *volatile block;
  size_t before = mallinfo2().hblkhd;
  block = malloc(100 << 20);
  EXPECT(block && mallinfo2().hblkhd > before);
}

int main(void) {
  expect_glibc();
#pragma omp target
  ;
  expect_glibc();
}
