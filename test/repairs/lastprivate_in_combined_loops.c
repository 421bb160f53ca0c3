// `lastprivate` on a combined construct gives the last iteration's value, whatever the schedule and
// the number of threads.
//
// BUILD: %cc -O0 %s -o %t.O0 && %cc -O2 %s -o %t.O2
// RUN: %t.O0
// RUN: %t.O2

#include "../device/expect.h"

#define CHECK(...)                                                                                 \
  do {                                                                                             \
    int last = -1, pair[2] = {0}, i;                                                               \
    PRAGMA(omp target teams distribute parallel for lastprivate(last, pair, i) map(last, pair, i)  \
               __VA_ARGS__)                                                                        \
    for (i = 0; i < 1000; i++)                                                                     \
      last = pair[1] = i;                                                                          \
    EXPECT(last + pair[1] + i, 999 + 999 + 1000);                                                  \
  } while (0)

int main(void) {
  CHECK(schedule(static, 4));
  CHECK(num_threads(5));
  CHECK(num_threads(7) schedule(dynamic));
  CHECK(num_teams(2) dist_schedule(static, 300) schedule(guided, 3));
  CHECK(num_teams(2) dist_schedule(static) schedule(static) if (parallel : failures));
  return failures;
}
