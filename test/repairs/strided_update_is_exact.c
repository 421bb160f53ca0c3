// `target update` moves just the elements that a section selects, also without debug information.
//
// BUILD: %cc -O2 -fopenmp-version=52 -g0 %s -o %t
// RUN: %t 2>&1 | not grep omptarget

#include "../Inputs/expect.h"
#include <string.h>

static struct {
  int before, m[6][8], line[8];
} s;
static int m[6][8];

// The device has ones and the host zeros, so a one on the host is an element that moved.
static void expect_moved(int (*rows)[8], const char *picture) {
  for (int at = 0; at < 6 * 8; at++)
    EXPECT(rows[at / 8][at % 8] == (at < strlen(picture) && picture[at] == '#'));
  memset(rows, 0, sizeof m);
}

static __attribute__((noinline)) void later(int row, int count, int *after) {
#pragma omp target update from(m[row][1 : count : 3]) nowait depend(inout : after[0])
}

struct list {
  int *value;
};
#pragma omp declare mapper(struct list l) map(l, l.value[0 : 1])

static void with_a_mapper(int step) {
  int values[4] = {1, 1, 1, 1};
  struct list lists[4] = {{values}, {values + 1}, {values + 2}, {values + 3}};
#pragma omp target enter data map(to : lists)
  memset(values, 0, sizeof values);
#pragma omp target update from(lists[1 : 2 : step])
  EXPECT(!values[0] && values[1] && !values[2] && values[3]);
#pragma omp target exit data map(release : lists)
}

int main(int argc, char **argv) {
  int one = argc, two = argc + 1, (*rows)[8] = m;
  for (int at = 0; at < 6 * 8; at++)
    m[at / 8][at % 8] = s.m[at / 8][at % 8] = s.line[at % 8] = 1;
#pragma omp target enter data map(to : m, s)
  memset(m, 0, sizeof m), memset(&s, 0, sizeof s);

#pragma omp target update from(m[one][0 : two : 2])
  expect_moved(m, "........#.#");
#pragma omp target update from(m[1 : 2 : 2][0 : 4])
  expect_moved(m, "........####............####");
#pragma omp target update from(rows[one : 2 : two][1 : 2])
  expect_moved(m, ".........##..............##");
#pragma omp target update from(m[0 : 2][one])
  expect_moved(m, ".#.......#");
  int width = 7 + one, (*wide)[width] = m;
#pragma omp target update from(wide[0 : two][one : 1])
  expect_moved(m, ".#.......#");
#pragma omp target update from(m[0 : 2][0 : two])
#pragma omp target update from(m[3][0 : 3 : two])
  expect_moved(m, "##......##..............#.#.#");
#pragma omp target update from(wide[0 : 2 : two][ : ])
  expect_moved(m, "########........########");
#pragma omp target update from(m[0 : two][0 : 8])
  expect_moved(m, "################");
#pragma omp target update from(s.line[2 : 2 : 4], s.m[one][1 : 2 : 5])
  expect_moved(s.m, ".........#....#");
  EXPECT(s.line[2] && s.line[6] && !s.line[3]);

  with_a_mapper(two);
  later(0, 1, &one), later(1, 3, &one);
#pragma omp taskwait
  expect_moved(m, ".#.......#..#..#");
}
