// A loop whose count is near its counter's limit runs each chunk once, and ends.
//
// BUILD: %cc -O2 %s -o %t
// RUN: %t

#include "../device/expect.h"
#include <limits.h>

// The optimiser turns each chunk into one addition.
#define CHECK(type, end, ...)                                                                      \
  do {                                                                                             \
    type n = end - argc;                                                                           \
    unsigned long count = 0;                                                                       \
    PRAGMA(omp target __VA_ARGS__ reduction(+ : count))                                            \
    for (type i = 0; i < n; i++)                                                                   \
      count++;                                                                                     \
    EXPECT(count - n, 0);                                                                          \
  } while (0)

int main(int argc, char **argv) {
  CHECK(unsigned, UINT_MAX, parallel for num_threads(4) schedule(static, 1 << 28));
  CHECK(int, INT_MAX, parallel for num_threads(3) schedule(static, 1 << 28));
  CHECK(long, LONG_MAX, parallel for num_threads(3) schedule(static, 1L << 60));
  CHECK(int, INT_MAX, teams distribute num_teams(2) dist_schedule(static, 300000000));
  CHECK(unsigned, UINT_MAX,
        teams distribute parallel for num_teams(2) num_threads(2) dist_schedule(static, 1 << 30)
            schedule(static, 1 << 27));
  return failures;
}
