// A million mappings are live at once, each with its own data, and all go again.
//
// BUILD: %cc -O2 %s -o %t
// RUN: %t %if host || long %{ 1000000 %} %else %{ 20000 %} | tee %t.figures

#include "../Inputs/expect.h"
#include "../Inputs/footprint.h"

// A prime, so that its multiples visit every cell, in no order that suits a table.
enum { SCATTER = 104729, MOST_BYTES_EACH = 1024 };

static void swap_sign(long *cell) {
#pragma omp target map(present, alloc : cell[0])
  *cell = -*cell;
}

int main(int argc, char **argv) {
  long count = atol(argv[1]), *cells = malloc(2 * count * sizeof *cells);
  for (long i = 0; i < count; i++)
    cells[2 * i] = i;
#pragma omp target data map(to : cells[0])
  swap_sign(cells);

  struct Footprint before = footprint();
  double start = omp_get_wtime();
  for (long i = 0; i < count; i++) {
    long *cell = &cells[2 * (i * SCATTER % count)];
#pragma omp target enter data map(to : cell[0])
    *cell = 0;
  }
  printf("%ld mappings made: %.2f s\n", count, omp_get_wtime() - start);
  long each = growth_since(before).heap / count;
  EXPECT(each < MOST_BYTES_EACH);

  for (long i = 0; i < count; i += count / 100) {
    EXPECT(PRESENT(&cells[2 * i]) && !PRESENT(&cells[2 * i + 1]));
    swap_sign(&cells[2 * i]);
  }

  start = omp_get_wtime();
  for (long i = 0; i < count; i++) {
#pragma omp target exit data map(from : cells[2 * i])
    EXPECT(cells[2 * i] == (i % (count / 100) ? i : -i) && !PRESENT(&cells[2 * i]));
  }
  printf("and removed: %.2f s\n", omp_get_wtime() - start);
}
