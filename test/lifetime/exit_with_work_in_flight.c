// The program's status and output are its own, whatever its other threads and tasks are doing.
//
// BUILD: %cc -O1 %s -o %t
// RUN: check() { for round in 1 2 3; do \
// RUN:   "$@" >%t.out 2>&1; test $? = 7 && diff <(echo leaving) %t.out || exit; done; }
// RUN: check %t threads && check %t tasks
//
// The same from a library that the program links, whose code does go before the process ends.
//
// BUILD: %cc -O1 -fPIC -shared -Dmain=run %s -o %t.so -Wl,-soname,in_flight.so
// BUILD: echo 'int run(int, char **); int main(int c, char **v) { return run(c, v); }' \
// BUILD:   | clang -xc - -xnone %t.so -o %t.caller
// RUN: check env LD_PRELOAD=%t.so %t.caller threads

#include "../Inputs/expect.h"
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { THREADS = 3, TASKS = 200, CELLS = 2048 };

static _Atomic int rounds;

static void *offload_for_ever(void *unused) {
  for (int cells[CELLS] = {0}, round = 1;; round++, rounds++) {
#pragma omp target teams distribute parallel for map(tofrom : cells) num_teams(2)
    for (int i = 0; i < CELLS; i++)
      cells[i]++;
    EXPECT(cells[CELLS - 1] == round);
  }
}

// It runs after the exit handlers, and gives the others time to meet whatever those took away.
__attribute__((destructor(101))) static void linger(void) { usleep(50000); }

int main(int argc, char **argv) {
  if (strcmp(argv[1], "threads") == 0) {
    pthread_t thread;
    for (int i = 0; i < THREADS; i++)
      pthread_create(&thread, NULL, offload_for_ever, NULL);
    while (rounds < 10 * THREADS)
      usleep(1000);
  } else {
    static double cells[TASKS];
    for (int task = 0; task < TASKS; task++) {
#pragma omp target map(tofrom : cells[task]) nowait
      for (volatile int i = 0; i < 20000; i++)
        cells[task] += i;
      if (task == 0) {
#pragma omp taskwait
      }
    }
  }
  printf("leaving\n");
  exit(7);
}
