// Launches of one reduction kernel from several threads each have scratch memory of their own.
//
// BUILD: %cc -O2 %s -o %t -pthread
// RUN: %t

#include "../Inputs/expect.h"
#include <pthread.h>

enum { THREADS = 8, ROUNDS = 25, LENGTH = 2048 };
static pthread_barrier_t start;

static void *work(void *argument) {
  long me = (long)argument;
  for (long round = 0; round < ROUNDS; round++) {
    long sum = 0, term = 1000 * me + round;
    pthread_barrier_wait(&start);
#pragma omp target teams distribute parallel for num_teams(8) thread_limit(32) reduction(+ : sum)
    for (int i = 0; i < LENGTH; i++)
      sum += term + i;
    EXPECT(sum == term * LENGTH + LENGTH * (LENGTH - 1) / 2);
  }
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  pthread_barrier_init(&start, NULL, THREADS);
  for (long i = 0; i < THREADS; i++)
    EXPECT(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
}
