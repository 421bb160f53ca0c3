// After a kernel's fault the program stops with what it had printed, although another thread is
// blocked in a read and a third is still offloading.
//
// REQUIRES: gpu
// BUILD: %cc -O1 %s -o %t -pthread
// RUN: not timeout 60 %t %t.log > %t.out 2> %t.err
// RUN: cat %t.out %t.log %t.err | FileCheck %s

// CHECK: before the fault
// CHECK-NEXT: a result
// CHECK-NEXT: omptarget error:
// CHECK-NOT: omptarget error:

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void *read_for_ever(void *stream) { return (void *)(long)fgetc(stream); }

static void *offload_for_ever(void *_) {
  for (;;) {
#pragma omp target
    ;
  }
}

int main(int count, char **arguments) {
  int ends[2];
  pthread_t thread;
  FILE *log = fopen(arguments[1], "w");
  if (pipe(ends) != 0)
    return 0;
  pthread_create(&thread, NULL, read_for_ever, fdopen(ends[0], "r"));
  pthread_create(&thread, NULL, offload_for_ever, NULL);
  printf("before the fault\n");
  fprintf(log, "a result\n");
  int *forgotten = (int *)0x7000dead0000;
#pragma omp target
  *forgotten = 1;
}
