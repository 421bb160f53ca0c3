// A loop's reduction and that of its teams may differ in operator, type and variable.
//
// BUILD: %cc -O0 %s -o %t.O0 && %cc -O2 %s -o %t.O2
// RUN: %t.O0
// RUN: %t.O2

#include "../device/expect.h"
#include <omp.h>

static void operators_differ(void) {
  unsigned most = 0, counts[2] = {0};
#pragma omp target teams num_teams(2) reduction(max : most) map(counts)
#pragma omp distribute parallel for reduction(+ : most) dist_schedule(static, 70)
  for (int i = 0; i < 300; i++) {
    most++;
#pragma omp atomic
    counts[omp_get_team_num()]++;
  }
  EXPECT(most, counts[0] > counts[1] ? counts[0] : counts[1]);
}

// Each list has a sum and a maximum of one type, but not of the same variables.
static void variables_differ(void) {
  int a = 0, b = 0;
#pragma omp target teams num_teams(1 + failures) reduction(+ : a) reduction(max : b)
#pragma omp distribute parallel for reduction(+ : b) reduction(max : a)
  for (int i = 0; i < 300; i++)
    a = a > i ? a : i, b += 1 << 16;
  EXPECT(a, 299);
  EXPECT(b, 0);
}

static void only_teams_reduce(void) {
  long sum = 0;
  double total = 0;
#pragma omp target teams num_teams(1 + failures) reduction(+ : sum) map(total)
#pragma omp distribute parallel for reduction(+ : total)
  for (int i = 0; i < 300; i++) {
    total += i;
#pragma omp atomic
    sum += 2;
  }
  EXPECT(sum, 600);
  EXPECT(total, 299 * 150);
}

int main(void) {
  operators_differ();
  variables_differ();
  only_teams_reduce();
  return failures;
}
