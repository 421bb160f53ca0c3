// Locks and `critical` exclude the lanes of a warp from each other, and tasks
// run with their data, dependences and reductions.
//
// BUILD: %cc -O0 %s -o %t.O0
// BUILD: %cc -O3 %s -o %t.O3
// RUN: %t.O0
// RUN: for seed in 1 2 3; do FERRY_SIM_SEED=$seed %t.O3 || exit; done

#include "expect.h"
#include <omp.h>

enum { THREADS = 70 };

// The nearest thread that thread 0 can wait for. AMD's lanes run in lock-step.
#ifdef __AMDGCN__
enum { NEIGHBOUR = 64 };
#else
enum { NEIGHBOUR = 1 };
#endif

static void exclusion(void) {
  int threads = 0, critical = 0, named = 0, locked = 0, tested = 0, nested = 0;
#pragma omp target thread_limit(VARIABLE(THREADS))                                                 \
    map(threads, critical, named, locked, tested, nested)
  {
    omp_lock_t lock;
    omp_nest_lock_t nest;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest);
#pragma omp parallel num_threads(THREADS)
    {
#pragma omp atomic
      threads++;
#pragma omp critical
      critical++;
      // Only some of a warp's lanes come here.
      if (omp_get_thread_num() % 2 == 0) {
#pragma omp critical(even) hint(omp_sync_hint_contended)
        named++;
      }
      omp_set_lock(&lock);
      locked++;
      omp_unset_lock(&lock);
      while (!omp_test_lock(&lock))
        ;
      tested++;
      omp_unset_lock(&lock);
      omp_set_nest_lock(&nest);
      nested += omp_test_nest_lock(&nest);
      omp_unset_nest_lock(&nest);
      omp_unset_nest_lock(&nest);
    }
    omp_destroy_lock(&lock);
    omp_destroy_nest_lock(&nest);
  }
  EXPECT(threads > 1, 1);
  EXPECT(critical, threads);
  EXPECT(named, (threads + 1) / 2);
  EXPECT(locked, threads);
  EXPECT(tested, threads);
  EXPECT(nested, 2 * threads);
}

static void atomics_and_flush(void) {
  int largest = -1, owner = -1, winners = 0, data = 0, flag = 0, received = 0;
  double smallest = 1e9;
#pragma omp target teams distribute parallel for map(largest, smallest, owner, winners)
  for (int i = 0; i < 300; i++) {
    int won;
#pragma omp atomic compare
    largest = largest < i ? i : largest;
#pragma omp atomic compare
    smallest = smallest > i + 0.5 ? i + 0.5 : smallest;
#pragma omp atomic compare capture
    {
      won = owner == -1;
      if (won) {
        owner = i;
      }
    }
#pragma omp atomic
    winners += won != 0;
  }
  EXPECT(largest, 299);
  EXPECT(smallest, 0.5);
  EXPECT(winners, 1);

#pragma omp target parallel num_threads(THREADS) map(data, flag, received)
  if (omp_get_thread_num() == NEIGHBOUR) {
    data = 42;
#pragma omp flush
#pragma omp atomic write
    flag = 1;
  } else if (omp_get_thread_num() == 0) {
    for (int is_ready = 0; !is_ready;) {
#pragma omp atomic read
      is_ready = flag;
    }
#pragma omp flush
    received = data;
  }
  EXPECT(received, 42);
}

static int fibonacci(int n) {
  int a, b;
  if (n < 2)
    return n;
#pragma omp task shared(a)
  a = fibonacci(n - 1);
#pragma omp task shared(b) if (0)
  b = fibonacci(n - 2);
#pragma omp taskwait
  return a + b;
}

static void tasks(void) {
  int fib = 0, chain = 1, sum = 0, looped = 0, last = 0, parts = 0, final = 0;
#pragma omp target parallel num_threads(8) map(fib, chain, sum, looped, last, parts, final)
#pragma omp single
  {
    fib = fibonacci(3);
#pragma omp task depend(inout : chain)
    chain += 2;
#pragma omp task depend(inout : chain)
    chain *= 5;
#pragma omp taskgroup task_reduction(+ : sum)
    for (int i = 1; i <= 10; i++) {
#pragma omp task in_reduction(+ : sum)
      sum += i;
    }
#pragma omp taskloop grainsize(7) reduction(+ : looped) lastprivate(last)
    for (int i = 100; i > 0; i -= 2) {
      looped += i;
      last = i;
    }
#pragma omp task untied
    {
      parts++;
#pragma omp taskyield
      parts++;
    }
#pragma omp task final(1)
#pragma omp task
    final = omp_in_final();
  }
  EXPECT(fib, 2);
  EXPECT(chain, 15);
  EXPECT(sum, 55);
  EXPECT(looped, 2550);
  EXPECT(last, 2);
  EXPECT(parts, 2);
  EXPECT(final, 1);
}

int main(void) {
  exclusion();
  atomics_and_flush();
  tasks();
  return failures;
}
