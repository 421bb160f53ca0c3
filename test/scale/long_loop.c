// Each iteration of a loop of over 2^32 runs once, however the loop is shared out.
//
// REQUIRES: long || cuda
// BUILD: %cc -O2 %s -o %t
// RUN: %t | tee %t.figures

#include "../Inputs/expect.h"

#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define LOOP(...) PRAGMA(omp target teams distribute parallel for reduction(+ : sum) __VA_ARGS__)

static void expect_sum(const char *name, unsigned long sum, unsigned long count, double start) {
  printf("%lu iterations, %s: %.2f s\n", count, name, omp_get_wtime() - start);
  EXPECT(sum == (unsigned long)((__int128)count * (count + 1) / 2));
}

int main(void) {
  const long rows = 65539, columns = 65543, count = rows * columns;
  unsigned long sum = 0;
  double start = omp_get_wtime();
  LOOP()
  for (long i = 1; i <= count; i++)
    sum += i;
  expect_sum("plain", sum, count, start);

  sum = 0, start = omp_get_wtime();
  LOOP(collapse(2))
  for (long row = 0; row < rows; row++)
    for (long column = 1; column <= columns; column++)
      sum += row * columns + column;
  expect_sum("collapsed", sum, count, start);

  sum = 0, start = omp_get_wtime();
  LOOP(schedule(dynamic, 4096))
  for (unsigned long i = count; i > 0; i--)
    sum += i;
  expect_sum("dynamic", sum, count, start);

  // With no reduction, the grid is chosen from the count.
  long visits[3] = {0};
  start = omp_get_wtime();
#pragma omp target teams distribute parallel for map(tofrom : visits)
  for (long i = 0; i < count; i++) {
    if ((i & 0xffffffff) == 5 || i == count - 1) {
#pragma omp atomic
      visits[i == count - 1 ? 2 : i >> 32]++;
    }
  }
  printf("%lu iterations, no reduction: %.2f s\n", count, omp_get_wtime() - start);
  EXPECT(visits[0] == 1 && visits[1] == 1 && visits[2] == 1);
}
