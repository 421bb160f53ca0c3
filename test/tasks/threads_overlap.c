// Eight threads with data of their own do not wait for each other's kernels: all eight are running
// before any is allowed to end.
//
// BUILD: %cc -O1 %s -o %t -pthread
// RUN: %t

#include "../Inputs/expect.h"
#include <ferry.h>
#include <pthread.h>
#include <unistd.h>

enum { THREADS = 8, PATIENCE_SECONDS = 30 };

// One for each kernel that has started, and a last one that lets them end.
static volatile int *all_flags;

static void *run_until_released(void *number) {
  volatile int *flags = all_flags;
  long me = (long)number, value = me;
#pragma omp target is_device_ptr(flags) map(tofrom : value)
  {
    flags[me] = 1;
    while (!flags[THREADS])
      ;
    value += 100;
  }
  EXPECT(value == me + 100);
  return NULL;
}

int main(void) {
  all_flags = llvm_omp_target_alloc_host((THREADS + 1) * sizeof(int), omp_get_default_device());
  for (int i = 0; i <= THREADS; i++)
    all_flags[i] = 0;
  pthread_t threads[THREADS];
  for (long i = 0; i < THREADS; i++)
    EXPECT(pthread_create(&threads[i], NULL, run_until_released, (void *)i) == 0);

  int running = 0;
  double deadline = omp_get_wtime() + PATIENCE_SECONDS;
  while (running < THREADS && omp_get_wtime() < deadline) {
    usleep(1000);
    running += all_flags[running];
  }
  all_flags[THREADS] = 1;
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  EXPECT(running == THREADS);
}
