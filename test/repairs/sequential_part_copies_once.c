// All threads run a sequential part that LLVM has made SPMD, but its copies must happen once.
//
// BUILD: %cc -O2 %s -o %t
// RUN: %t
// BUILD: %if nvptx && !sim %{ %cc -O1 -g -fno-offload-lto %s -o %t.apart %}
// RUN: %if nvptx && !sim %{ %t.apart %}

#include "../Inputs/expect.h"
#include <string.h>

enum { CELLS = 200 };

struct State {
  double values[40];
};

static int row[CELLS + 2], seen[CELLS];

static void reset(void) {
  for (int i = 0; i < CELLS + 2; i++)
    row[i] = i;
}

static void expect_shifted_by(int places) {
  for (int i = 0; i < CELLS; i++)
    EXPECT(seen[i] == i + places);
}

#pragma omp declare target
__attribute__((noinline)) static void shift(int *cells, int count) {
  memmove(cells, cells + 1, count * sizeof(int));
}

__attribute__((noinline)) static void shift_anywhere(int *cells, int count) {
  memmove(cells, cells + 1, count * sizeof(int));
}
#pragma omp end declare target

static void swap_and_shift(void) {
  struct State old = {{1}}, new = {{2}};
  reset();
#pragma omp target teams num_teams(1) map(old, new, row, seen)
  {
    struct State spare = old;
    old = new;
    new = spare;
    memmove(row, row + 1, (CELLS + 1) * sizeof(int));
    for (int i = 0; i < CELLS; i++)
      row[i] = row[i + 1];
#pragma omp parallel for
    for (int i = 0; i < CELLS; i++)
      seen[i] = row[i];
  }
  EXPECT(old.values[0] == 2 && new.values[0] == 1);
  expect_shifted_by(2);
}

static void shift_shared_and_own(int count) {
  reset();
#pragma omp target teams num_teams(1) map(row, seen)
  {
    int own[4] = {0, 1, 2, 3};
    shift(row, CELLS);
    shift(own, count);
    int first = own[0];
#pragma omp parallel for firstprivate(first)
    for (int i = 0; i < CELLS; i++)
      seen[i] = row[i] + first;
  }
  expect_shifted_by(2);
}

static void shift_in_both_parts(void) {
  static int pairs[CELLS][2];
  reset();
#pragma omp target teams num_teams(1) map(row, seen, pairs)
  {
    shift_anywhere(row, CELLS);
#pragma omp parallel for
    for (int i = 0; i < CELLS; i++) {
      pairs[i][1] = row[i];
      shift_anywhere(pairs[i], 1);
      seen[i] = pairs[i][0];
    }
  }
  expect_shifted_by(1);
}

int main(int count, char **arguments) {
  swap_and_shift();
  shift_shared_and_own(count + 2);
  shift_in_both_parts();
}
