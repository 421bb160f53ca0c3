// LLVM 19's device runtime has this variable, and on AMD's GPUs takes all its memory from there.
//
// REQUIRES: amdgcn
// BUILD: %cc %s -o %t
// RUN: LIBOMPTARGET_HEAP_SIZE=3M %t

#include "../Inputs/expect.h"

#pragma omp begin declare target
__attribute__((used, weak, visibility("protected"))) struct {
  char *start;
  size_t bytes;
} __omp_rtl_device_memory_pool;
#pragma omp end declare target

int main(void) {
  size_t bytes = 0;
#pragma omp target map(from : bytes)
  {
    bytes = __omp_rtl_device_memory_pool.bytes;
    __omp_rtl_device_memory_pool.start[bytes - 1] = 1;
  }
  EXPECT(bytes == 3 << 20);
}
