// Times and checks the regions of fortran.f90, as shapes.c and cases.c do their own.

#include "shapes.h"

void scale(float *out, const float *in, int n);
void add_plane(float *out, const float *in, int n, int m);
void apply_stencil(float *out, const float *in, int n);
void centre(float *out, const float *in, int n, int m);
void multiply(float *out, const float *in, int n);
void nest(float *out, const float *in, int n, int m);
void mirror(float *out, const float *in, int n, int depth);
void count_keys(int *bins, const int *keys, int n);
void triad(double *out, const double *x, const double *y, int n);
double dot(const double *x, const double *y, int n);
void step(float *cells, int n);
void run_chain(int *links, int length);
void make_cube(int n);
void sweep_cube(int kind);
double free_cube(void);

static float *input, *output;
static int *keys, bins[BINS], links, kind;
static double *a, *b, *c, total;

static void finish(void) {}

static const float *fetch(void) {
#pragma omp target update from(output[0 : cells])
  return output;
}

static void run_scale(void) { scale(output, input, cells); }
static void run_plane(void) { add_plane(output, input, rows, columns); }
static void run_stencil(void) { apply_stencil(output, input, side); }
static void run_centre(void) { centre(output, input, rows, columns); }
static void run_tiles(void) { multiply(output, input, order); }
static void run_nested(void) { nest(output, input, sums, terms); }
static void run_halo(void) { mirror(output, input, halo, terms / 32); }
static void run_bins(void) { count_keys(bins, keys, cells); }
static void run_triad(void) { triad(a, b, c, LONG_VECTOR); }
static void run_dot(void) { total = dot(b, c, LONG_VECTOR); }
static void run_links(void) { run_chain(&links, CHAIN_LENGTH); }
static void run_cube(void) { sweep_cube(kind); }

static void run_steps(void) {
  for (int i = 0; i < STEPS; i++)
    step(output, SHORT_VECTOR);
}

static void shapes(void) {
  void (*const all[])(void) = {run_scale, run_plane,  run_stencil, run_centre,
                               run_tiles, run_nested, run_halo,    run_bins};
  input = new_input(), output = new_input(), keys = new_keys();
#pragma omp target data map(to : input[0 : cells], keys[0 : cells]) map(bins)                      \
    map(alloc : output[0 : cells])
  run_all(all);
  check_bins(bins);
}

static void ahead(void) {
#pragma omp target data map(links)
  measure("chain", 50, run_links);
  require(links == CHAIN_LENGTH * 51, "chain");
  memset(output, 0, SHORT_VECTOR * sizeof(float));
#pragma omp target data map(output[0 : SHORT_VECTOR])
  measure("steps", 20, run_steps);
  require(output[0] == STEPS * 21 && output[SHORT_VECTOR - 1] == STEPS * 21, "steps");
}

static void vectors(void) {
  a = doubles(LONG_VECTOR), b = doubles(LONG_VECTOR), c = doubles(LONG_VECTOR);
#pragma omp target data map(from : a[0 : LONG_VECTOR])                                             \
    map(to : b[0 : LONG_VECTOR], c[0 : LONG_VECTOR])
  {
    measure("triad", 200, run_triad);
    measure("dot", 200, run_dot);
  }
  for (int i = 0; i < LONG_VECTOR; i++)
    require(a[i] == 4 * b[i], "triad");
  require(total == sum_of_squares(b, LONG_VECTOR), "dot");
}

static void cubes(int n) {
  const char *const names[] = {"explicit", "assumed", "allocatable", "pointer"};
  for (kind = 0; kind < 4; kind++) {
    make_cube(n);
    shape = run_cube;
    printf("%s_%d %.3f\n", names[kind], n, median_time(25, launch_many) / LAUNCHES);
    require(free_cube() == 2.0 * (n - 2) * (n - 2) * (n - 2), names[kind]);
  }
}

int main(void) {
  shapes(), ahead(), vectors(), cubes(32), cubes(256);
  return EXIT_SUCCESS;
}
