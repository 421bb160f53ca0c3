// The shapes of loops that real programs have, in OpenMP.

#include "shapes.h"
#include <omp.h>

static float *input, *output;
static int *all_keys, all_bins[BINS];

static void finish(void) {}

static const float *fetch(void) {
#pragma omp target update from(output[0 : cells])
  return output;
}

static void scale(void) {
  float *in = input, *out = output;
  int n = cells;
#pragma omp target teams distribute parallel for num_threads(256)
  for (int i = 0; i < n; i++)
    out[i] = 2 * in[i];
}

static void add_plane(void) {
  float *in = input, *out = output;
  int n = rows, m = columns;
#pragma omp target teams distribute parallel for collapse(2)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++)
      out[i * m + j] = in[i * m + j] + in[i * m + j + 1] + in[(i + 1) * m + j];
}

static void apply_stencil(void) {
  float *in = input, *out = output;
  int n = side;
#pragma omp target teams distribute parallel for collapse(3)
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++)
      for (int k = 1; k < n - 1; k++) {
        int at = (i * n + j) * n + k;
        out[at] = in[at - 1] + in[at + 1] + in[at - n] + in[at + n] + in[at - n * n] +
                  in[at + n * n] - 6 * in[at];
      }
}

static void centre(void) {
  float *in = input, *out = output;
  int n = rows, m = columns;
#pragma omp target teams distribute
  for (int i = 0; i < n; i++) {
    float sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int j = 0; j < m; j++)
      sum += in[i * m + j];
#pragma omp parallel for
    for (int j = 0; j < m; j++)
      out[i * m + j] = in[i * m + j] - sum;
  }
}

static void multiply(void) {
  float *in = input, *out = output;
  int n = order;
#pragma omp target teams num_teams(n / TILE * (n / TILE)) thread_limit(TILE *TILE)
  {
    float left[TILE][TILE], right[TILE][TILE];
#pragma omp parallel
    {
      int x = omp_get_thread_num() % TILE, y = omp_get_thread_num() / TILE;
      int row = omp_get_team_num() / (n / TILE) * TILE + y;
      int column = omp_get_team_num() % (n / TILE) * TILE + x;
      float sum = 0;
      for (int start = 0; start < n; start += TILE) {
        left[y][x] = in[row * n + start + x];
        right[y][x] = in[(start + y) * n + column];
#pragma omp barrier
        for (int k = 0; k < TILE; k++)
          sum += left[y][k] * right[k][x];
#pragma omp barrier
      }
      out[row * n + column] = sum;
    }
  }
}

static void nest(void) {
  float *in = input, *out = output;
  int n = sums, m = terms;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < n; i++) {
    float sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
    for (int term = 0; term < m; term++)
      sum += in[i + term * 1024] * in[term];
    out[i] = sum;
  }
}

static void mirror(void) {
  float *in = input, *out = output;
  int n = halo, depth = terms / 32;
#pragma omp target teams distribute parallel for collapse(2) if (n > 1)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < depth; j++)
      out[i * n + j] = in[i * n + 2 * depth - 1 - j];
}

static void count_keys(void) {
  int *keys = all_keys, *bins = all_bins, n = cells;
#pragma omp target teams distribute parallel for reduction(+ : bins[ : BINS])
  for (int i = 0; i < n; i++)
    bins[keys[i]]++;
}

int main(void) {
  void (*const shapes[])(void) = {scale,    add_plane, apply_stencil, centre,
                                  multiply, nest,      mirror,        count_keys};
  input = new_input(), output = new_input(), all_keys = new_keys();
#pragma omp target data map(to : input[0 : cells], all_keys[0 : cells]) map(all_bins)              \
    map(alloc : output[0 : cells])
  run_all(shapes);
  check_bins(all_bins);
  return EXIT_SUCCESS;
}
