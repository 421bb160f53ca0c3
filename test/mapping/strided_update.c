// BUILD: %cc -fopenmp-version=52 %s -o %t
// RUN: %t

#include "../Inputs/expect.h"
#include <string.h>

static int cube[4][6][8], line[40];
static struct {
  int before;
  double values[20];
} record;

static int in(int index, int first, int count, int step) {
  return index >= first && (index - first) % step == 0 && (index - first) / step < count;
}

// The device has ones and the host zeros, so a one on the host is an element that moved.
static void expect_cube(int i0, int in0, int is, int j0, int jn, int js, int k0, int kn, int ks) {
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < 6; j++)
      for (int k = 0; k < 8; k++)
        EXPECT(cube[i][j][k] == (in(i, i0, in0, is) && in(j, j0, jn, js) && in(k, k0, kn, ks)));
  memset(cube, 0, sizeof cube);
}

int main(int argc, char **argv) {
  int two = argc + 1, *pointer = line;
  for (int i = 0; i < 4 * 6 * 8; i++)
    ((int *)cube)[i] = 1;
#pragma omp target enter data map(to : cube, line, record)
  memset(cube, 0, sizeof cube);

#pragma omp target update from(cube[1 : 2][1 : 3 : 2][2 : 4])
  expect_cube(1, 2, 1, 1, 3, 2, 2, 4, 1);
#pragma omp target update from(cube[1 : 2 : 2][3][2 : two : 3])
  expect_cube(1, 2, 2, 3, 1, 1, 2, 2, 3);
#pragma omp target update from(cube[0 : 2 : 2][0 : 6][0 : 8])
  expect_cube(0, 2, 2, 0, 6, 1, 0, 8, 1);

  for (int i = 0; i < 40; i++)
    line[i] = 1;
  for (int i = 0; i < 20; i++)
    record.values[i] = 1;
#pragma omp target update to(line[3 : 5 : 2], record.values[1 : 4 : 3])
#pragma omp target update to(pointer[20 : two : 7])
#pragma omp target exit data map(from : line, record)
  for (int i = 0; i < 40; i++)
    EXPECT(line[i] == (in(i, 3, 5, 2) || in(i, 20, 2, 7)));
  for (int i = 0; i < 20; i++)
    EXPECT(record.values[i] == in(i, 1, 4, 3));
}
