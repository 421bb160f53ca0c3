// `reduction(inscan)` gives the prefix sums, which start from the variable's own value.
//
// BUILD: %cc -O0 %s -o %t.O0 && %cc -O2 -Wno-pass-failed %s -o %t.O2
// RUN: %t.O0
// RUN: %t.O2
// BUILD: %cc -O1 -g -DWITH_VARIABLES %s -o %t.g
// RUN: %t.g

#include "../device/expect.h"

enum { MOST = 300 };
int prefix[MOST];
#pragma omp declare target(prefix)

static void check(int count, int sum, int is_inclusive) {
#pragma omp target update from(prefix)
  for (int i = 0; i < count; i++)
    EXPECT(prefix[i], 7 + (i + is_inclusive) * (i + is_inclusive - 1) / 2);
  EXPECT(sum, 7 + count * (count - 1) / 2);
}

static void inclusive(int count) {
  int sum = 7;
  double most = 5;
#pragma omp target map(sum, most)
#pragma omp parallel for reduction(inscan, + : sum) reduction(inscan, max : most)
  for (int i = 0; i < count; i++) {
    sum += i, most = most > i ? most : i;
#pragma omp scan inclusive(sum, most)
    prefix[i] = most == (i > 5 ? i : 5) ? sum : -1;
  }
  check(count, sum, 1);
}

static void exclusive_in_a_generic_kernel(void) {
#ifndef WITH_VARIABLES // clang 22 crashes when it describes this one's buffer to a debugger.
  int sum = 0;
#pragma omp target map(sum)
  {
    sum = 7;
#pragma omp parallel for simd reduction(inscan, + : sum)
    for (int i = 0; i < MOST; i++) {
      prefix[i] = sum;
#pragma omp scan exclusive(sum)
      sum += i;
    }
  }
  check(MOST, sum, 0);
#endif
}

static void apart_from_its_region(int count) {
  int sum = 7;
#pragma omp target parallel num_threads(40) map(sum)
  {
#pragma omp barrier
#pragma omp for reduction(inscan, + : sum)
    for (int i = 0; i < count; i++) {
      prefix[i] = sum;
#pragma omp scan exclusive(sum)
      sum += i;
    }
  }
  check(count, sum, 0);
}

int main(void) {
  const int counts[] = {0, 1, 2, 33, MOST};
  for (int i = 0; i < COUNT(counts); i++) {
    inclusive(counts[i]);
    apart_from_its_region(counts[i]);
  }
  exclusive_in_a_generic_kernel();
  return failures;
}
