// A constant `thread_limit` counts the threads of a Generic kernel's regions, and not its main thread.
//
// REQUIRES: gpu
// BUILD: %cc -O0 %s -o %t.O0 && %cc -O2 %s -o %t.O2
// RUN: %t.O0
// RUN: %t.O2

#include "../device/expect.h"
#include <omp.h>

// Setting a control variable keeps the kernel Generic.
#define CHECK(limit)                                                                               \
  do {                                                                                             \
    int threads = 0;                                                                               \
    PRAGMA(omp target teams num_teams(1) thread_limit(limit) map(threads)) {                       \
      omp_set_num_threads(1000);                                                                   \
      PRAGMA(omp parallel)                                                                         \
      PRAGMA(omp atomic)                                                                           \
      threads++;                                                                                   \
    }                                                                                              \
    EXPECT(threads, limit);                                                                        \
  } while (0)

int main(void) {
  CHECK(1);
  CHECK(10);
  CHECK(32);
  CHECK(100);
  CHECK(256);
  return failures;
}
