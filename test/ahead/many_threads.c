// Threads run ahead of plain regions and chains, on their own data and on a table that they all map.
//
// BUILD: %cc -O2 %s -o %t -pthread
// RUN: %t

#include "../Inputs/expect.h"
#include <pthread.h>

enum { THREADS = 6, ROUNDS = 30 };
static int table[4] = {1, 2, 3, 4};

static void *work(void *argument) {
  for (int round = 0; round < ROUNDS; round++) {
    int own[2] = {0}, *extra = omp_target_alloc(sizeof *extra, omp_get_default_device());
#pragma omp target data map(own) map(to : table)
    {
#pragma omp target map(to : table) is_device_ptr(extra)
      *extra = table[1];
#pragma omp target is_device_ptr(extra)
      own[0] += *extra;
      for (int i = 0; i < 3; i++) {
#pragma omp target map(to : table) nowait depend(inout : own)
        own[1] += own[0] + table[i];
      }
#pragma omp taskwait
#pragma omp target map(to : table)
      own[0] += table[3];
    }
    omp_target_free(extra, omp_get_default_device());
    EXPECT(own[0] == 6 && own[1] == 12);
  }
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++)
    EXPECT(pthread_create(&threads[i], NULL, work, NULL) == 0);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  EXPECT(!PRESENT(table));
}
