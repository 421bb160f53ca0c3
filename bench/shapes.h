// The data of the shapes of loops, and the checks of their results. Both versions share them.

#include "timing.h"

enum { LAUNCHES = 20, TILE = 16, BINS = 256 };

// Another file could change them, so the compiler does not know the sizes.
int cells = 32 << 20, rows = 4000, columns = 4100, side = 300, order = 2048;
int sums = 1 << 20, terms = 64, halo = 2000;

// Each version defines these.
static void finish(void);
static const float *fetch(void);

static inline float input_at(long i) { return (float)(i % 7); }
static inline int key_at(long i) { return (int)((unsigned)i * 2654435761U >> 24); }

static inline float *new_input(void) {
  float *values = (float *)malloc(cells * sizeof(float));
  for (int i = 0, count = cells; i < count; i++)
    values[i] = input_at(i);
  return values;
}

static inline int *new_keys(void) {
  int *keys = (int *)malloc(cells * sizeof(int));
  for (int i = 0, count = cells; i < count; i++)
    keys[i] = key_at(i);
  return keys;
}

// What each shape leaves in cell `i` of its output.
static inline float scaled(long i) { return 2 * input_at(i); }

static inline float plane(long i) { return input_at(i) + input_at(i + 1) + input_at(i + columns); }

static inline float stencil(long i) {
  long n = side;
  return input_at(i - 1) + input_at(i + 1) + input_at(i - n) + input_at(i + n) +
         input_at(i - n * n) + input_at(i + n * n) - 6 * input_at(i);
}

static inline float centred(long i) {
  float sum = 0;
  for (long column = 0; column < columns; column++)
    sum += input_at(i - i % columns + column);
  return input_at(i) - sum;
}

static inline float product(long i) {
  float sum = 0;
  for (long k = 0, n = order; k < n; k++)
    sum += input_at(i - i % n + k) * input_at(k * n + i % n);
  return sum;
}

static inline float nested(long i) {
  float sum = 0;
  for (long term = 0; term < terms; term++)
    sum += input_at(i + term * 1024) * input_at(term);
  return sum;
}

static inline float mirrored(long i) { return input_at(i + 3); }

static void (*shape)(void);

static inline void launch_many(void) {
  for (int i = 0; i < LAUNCHES; i++)
    shape();
  finish();
}

// Prints the time of one launch among many, and checks `count` cells that are `step` apart.
static inline void run(const char *name, void (*work)(void), float (*expected)(long), long first,
                       long step, long count) {
  shape = work;
  printf("%s %.3f\n", name, median_time(5, launch_many) / LAUNCHES);
  const float *output = fetch();
  for (long i = first; i < first + count * step; i += step)
    require(output[i] == expected(i), name);
}

static inline void check_bins(const int *bins) {
  int counts[BINS] = {0};
  for (int i = 0, count = cells; i < count; i++)
    counts[key_at(i)] += 6 * LAUNCHES;
  require(memcmp(bins, counts, sizeof counts) == 0, "bins");
}

static inline void run_all(void (*const shapes[8])(void)) {
  const long diagonal = (long)side * side + side + 1;
  run("scale", shapes[0], scaled, 0, 1, cells);
  run("plane", shapes[1], plane, 0, 1, (long)rows * columns);
  run("stencil", shapes[2], stencil, diagonal, diagonal, side - 2);
  run("centre", shapes[3], centred, 0, columns + 1, rows);
  run("tiles", shapes[4], product, 0, order + 1, order);
  run("nested", shapes[5], nested, 0, 97, sums / 97);
  run("halo", shapes[6], mirrored, 0, halo, halo);
  run("bins", shapes[7], scaled, 0, 0, 0);
}
