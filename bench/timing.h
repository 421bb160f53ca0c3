// What the benchmark's programs share, so that each case is measured the same way in all of them.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
  SMALL_DOUBLES = 128,
  ROW_DOUBLES = 8,
  CHAIN_LENGTH = 100,
  STEPS = 500,
  PIPES = 4,
  PIPE_ROUNDS = 10,
  PIPE_FLOATS = 256 << 10,
  LONG_VECTOR = 32 << 20,
  SHORT_VECTOR = 64 << 10,
  MATRIX_ROWS = 32768,
  MATRIX_COLUMNS = 1024,
};

static inline double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e6 * (double)now.tv_sec + 1e-3 * (double)now.tv_nsec;
}

static inline int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// `work` runs `samples + 1` times. The first is not counted.
static inline double median_time(int samples, void (*work)(void)) {
  double *times = (double *)malloc(samples * sizeof(double));
  work();
  for (int i = 0; i < samples; i++) {
    double start = microseconds();
    work();
    times[i] = microseconds() - start;
  }
  qsort(times, samples, sizeof(double), ascending);
  double median = times[samples / 2];
  free(times);
  return median;
}

static inline void measure(const char *name, int samples, void (*work)(void)) {
  printf("%s %.3f\n", name, median_time(samples, work));
  fflush(stdout);
}

static inline void require(int is_right, const char *name) {
  if (!is_right) {
    fprintf(stderr, "%s gave a wrong result\n", name);
    exit(EXIT_FAILURE);
  }
}

static inline double *doubles(size_t count) {
  double *values = (double *)malloc(count * sizeof(double));
  if (!values)
    abort();
  // Small whole numbers, so that sums are exact in any order.
  for (size_t i = 0; i < count; i++)
    values[i] = (double)(i % 7);
  return values;
}

static inline double sum_of_squares(const double *values, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; i++)
    sum += values[i] * values[i];
  return sum;
}
