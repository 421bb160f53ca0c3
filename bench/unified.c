// One program, with map clauses and glibc's heap, or with UNIFIED and neither.

#include "timing.h"

#ifdef UNIFIED
#pragma omp requires unified_shared_memory
#endif

enum { BLOCKS = 1000000 };

static double *a, *b, *c;
static void *volatile blocks[BLOCKS];

static void triad(void) {
  double *x = a, *y = b, *z = c;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < LONG_VECTOR; i++)
    x[i] = y[i] + 2 * z[i];
}

static void pairs(void) {
  for (int i = 0; i < BLOCKS; i++) {
    blocks[0] = malloc(16 + i % 200);
    free(blocks[0]);
  }
}

static void heaps(void) {
  for (int i = 0; i < BLOCKS; i++)
    blocks[i] = malloc(16 + i % 200);
  for (int i = 0; i < BLOCKS; i++)
    free(blocks[i]);
}

static void measure_triad(const char *name) {
  a = doubles(LONG_VECTOR), b = doubles(LONG_VECTOR), c = doubles(LONG_VECTOR);
#ifndef UNIFIED
#pragma omp target data map(from : a[0 : LONG_VECTOR])                                             \
    map(to : b[0 : LONG_VECTOR], c[0 : LONG_VECTOR])
#endif
  measure(name, 51, triad);
  require(a[LONG_VECTOR - 1] == 3 * b[LONG_VECTOR - 1], name);
}

int main(void) {
  measure("early_pairs", 11, pairs);
  measure_triad("early_triad");
  measure_triad("late_triad");
  measure("late_pairs", 11, pairs);
  measure("heaps", 11, heaps);
}
