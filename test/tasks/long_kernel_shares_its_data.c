// A kernel waits for one from another thread, which maps the same table and is the last to unmap it.
//
// BUILD: %cc -O1 -pthread %s -o %t
// RUN: %t

#include "../Inputs/expect.h"
#include <ferry.h>
#include <pthread.h>

static int table[2] = {1, 2};
static volatile int *all_flags;

static void *follow(void *unused) {
  volatile int *flags = all_flags;
  while (!flags[0])
    ;
#pragma omp target map(table) is_device_ptr(flags)
  {
    flags[1] = table[0];
    while (!flags[2])
      ;
    table[1] = 20;
  }
  return 0;
}

int main(void) {
  volatile int *flags = all_flags = llvm_omp_target_alloc_host(3 * sizeof(int), 0);
  flags[0] = flags[1] = flags[2] = 0;
  pthread_t thread;
  EXPECT(pthread_create(&thread, 0, follow, 0) == 0);
#pragma omp target map(table) is_device_ptr(flags)
  {
    flags[0] = 1;
    while (!flags[1])
      ;
    table[0] = 10;
  }
  EXPECT(table[0] == 1);
  flags[2] = 1;
  EXPECT(pthread_join(thread, 0) == 0 && table[0] == 10 && table[1] == 20);
}
