// Each level of a recursion has its own copy of a local, also of one that a parallel region shares.
//
// BUILD: %cc -O0 %s -o %t.O0 && %cc -O2 %s -o %t.O2
// RUN: %t.O0
// RUN: %t.O2

#include "../device/expect.h"

#pragma omp begin declare target
static int odd(int level);

static int even(int level) {
  int cells[900];
#pragma omp parallel for
  for (int i = 0; i < COUNT(cells); i++)
    cells[i] = level;
  int rest = level > 1 ? odd(level - 1) : 0;
  return rest + cells[0] + cells[899];
}

static int odd(int level) {
  int sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < 10; i++)
    sum += level;
  int rest = even(level - 1);
  return rest + sum;
}

struct link {
  const struct link *outer;
  int value;
};

static int chain(const struct link *outer, int level) {
  struct link own = {outer, level};
  if (level > 0)
    return chain(&own, level - 1) + own.value;
  int sum = 0;
  for (const struct link *at = &own; at; at = at->outer)
    sum += at->value;
  return sum;
}
#pragma omp end declare target

int main(void) {
  int sums[2];
#pragma omp target teams distribute thread_limit(64) map(from : sums)
  for (int team = 0; team < 2; team++)
    sums[team] = even(4) + 1000 * chain(0, 3 + team);
  EXPECT(sums[0], 8 + 30 + 4 + 10 + 12000);
  EXPECT(sums[1], 8 + 30 + 4 + 10 + 20000);
  return failures;
}
