// `nowait` regions go on working when threads end, also those that only ran a parallel region.
//
// BUILD: %cc -O2 -pthread %s -o %t && %cc -O0 -pthread %s -o %t.unoptimised
// RUN: %t
// RUN: %t.unoptimised

#include "../Inputs/expect.h"
#include <dirent.h>
#include <pthread.h>

enum { THREADS = 4, REGIONS = 5, ROUNDS = 20 };

static void *offload(void *argument) {
  int *count = argument;
  for (int i = 0; i < REGIONS; i++) {
#pragma omp target nowait map(count[0 : 1])
    ++*count;
#pragma omp taskwait
  }
  return 0;
}

static void *stay_on_the_host(void *argument) {
  int *count = argument;
#pragma omp parallel num_threads(REGIONS)
#pragma omp atomic
  ++*count;
  return 0;
}

static int thread_count(void) {
  int count = 0;
  DIR *all = opendir("/proc/self/task");
  while (readdir(all))
    count++;
  closedir(all);
  return count;
}

int main(void) {
  int counts[THREADS] = {0};
  pthread_t threads[THREADS];
  // libomp cannot start its helpers while another thread is starting a team.
  offload(&(int){0});
  for (int round = 1; round <= ROUNDS; round++) {
    for (int i = 0; i < THREADS; i++)
      EXPECT(pthread_create(&threads[i], 0, i ? offload : stay_on_the_host, &counts[i]) == 0);
    for (int i = 0; i < THREADS; i++)
      EXPECT(pthread_join(threads[i], 0) == 0 && counts[i] == REGIONS * round);
  }
  // A team that was left behind in each round would make it more.
  EXPECT(thread_count() < ROUNDS * (REGIONS - 1) / 2);
}
