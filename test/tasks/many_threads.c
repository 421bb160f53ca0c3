// Threads map, launch and unmap at once, on data that they share and data of their own. One that
// finds the shared data present must never see it before its copy has landed.
//
// BUILD: %cc -O1 %s -o %t -pthread
// RUN: %t

#include "../Inputs/expect.h"
#include <pthread.h>

enum { THREADS = 32, ROUNDS = 20, LENGTH = 50000 };
static int shared[LENGTH];

static void *work(void *argument) {
  long me = (long)argument, own[2] = {me, 0};
  int device = me % omp_get_num_devices();
  for (int round = 0; round < ROUNDS; round++) {
    long sum = 0;
#pragma omp target enter data device(device) map(to : own)
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(2) device(device)       \
    map(to : shared) reduction(+ : sum)
    for (int i = 0; i < 4; i++)
      sum += shared[LENGTH - 1 - i] + own[0];
#pragma omp target device(device)
    own[1]++;
#pragma omp target exit data device(device) map(from : own)
    EXPECT(sum == 4 * (3 + me) && own[1] == round + 1);
  }
  return NULL;
}

int main(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < LENGTH; i++)
    shared[i] = 3;
  for (long i = 0; i < THREADS; i++)
    EXPECT(pthread_create(&threads[i], NULL, work, (void *)i) == 0);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  for (int device = 0; device < omp_get_num_devices(); device++)
    EXPECT(!omp_target_is_present(shared, device));
}
