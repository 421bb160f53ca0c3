// The cases in OpenMP, written as a user would, with no clause that tunes them.
// Arguments name the groups to run: launch, rows, many_rows, ahead, vectors and stream.

#include "timing.h"
#include <ferry.h>

enum { SAMPLES = 2000 };

static int scalar;
static double s0[SMALL_DOUBLES], s1[SMALL_DOUBLES], s2[SMALL_DOUBLES], s3[SMALL_DOUBLES],
    s4[SMALL_DOUBLES], s5[SMALL_DOUBLES], s6[SMALL_DOUBLES], s7[SMALL_DOUBLES];

static void empty(void) {
#pragma omp target
  ;
}

static void one_scalar(void) {
#pragma omp target map(tofrom : scalar)
  scalar++;
}

static void eight_arrays(void) {
#pragma omp target map(tofrom : s0, s1, s2, s3, s4, s5, s6, s7)
  s0[0] += s1[1] + s2[2] + s3[3] + s4[4] + s5[5] + s6[6] + s7[7];
}

static void launch(void) {
  measure("empty", SAMPLES, empty);
  measure("scalar", SAMPLES, one_scalar);
  require(scalar == SAMPLES + 1, "scalar");
  s7[7] = 1;
  measure("absent", SAMPLES, eight_arrays);
#pragma omp target data map(tofrom : s0, s1, s2, s3, s4, s5, s6, s7)
  measure("present", SAMPLES, eight_arrays);
  require(s0[0] == 2 * (SAMPLES + 1), "eight arrays");
}

static double **all_rows;
static int row_count;

static void map_rows(void) {
  double **rows = all_rows;
  int count = row_count;
#pragma omp target enter data map(to : rows[0 : count])
  for (int i = 0; i < count; i++) {
#pragma omp target enter data map(to : rows[i][0 : ROW_DOUBLES])
  }
#pragma omp target teams distribute parallel for
  for (int i = 0; i < count; i++)
    rows[i][0] += rows[i][1];
  for (int i = 0; i < count; i++) {
#pragma omp target exit data map(from : rows[i][0 : ROW_DOUBLES])
  }
#pragma omp target exit data map(release : rows[0 : count])
}

static void rows(const char *name, int count, int samples) {
  all_rows = (double **)malloc(count * sizeof(double *));
  row_count = count;
  for (int i = 0; i < count; i++)
    all_rows[i] = doubles(ROW_DOUBLES);
  measure(name, samples, map_rows);
  for (int i = 0; i < count; i++) {
    require(all_rows[i][0] == samples + 1, name);
    free(all_rows[i]);
  }
  free((void *)all_rows);
}

static int links;

static void run_chain(void) {
  for (int i = 0; i < CHAIN_LENGTH; i++) {
#pragma omp target map(tofrom : links) depend(inout : links) nowait
    links++;
  }
#pragma omp taskwait
}

static void chain(void) {
#pragma omp target data map(tofrom : links)
  measure("chain", 50, run_chain);
  require(links == CHAIN_LENGTH * 51, "chain");
}

static float *field;

__attribute__((noinline)) static void step(float *cells, int count) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < count; i++)
    cells[i] += 1;
}

static void run_steps(void) {
  for (int i = 0; i < STEPS; i++)
    step(field, SHORT_VECTOR);
}

static void steps(void) {
  float *cells = field = (float *)calloc(SHORT_VECTOR, sizeof(float));
#pragma omp target data map(tofrom : cells[0 : SHORT_VECTOR])
  measure("steps", 20, run_steps);
  require(cells[0] == STEPS * 21 && cells[SHORT_VECTOR - 1] == STEPS * 21, "steps");
  free(cells);
}

static void run_pipes(void) {
  for (int turn = 0; turn < PIPE_ROUNDS * PIPES; turn++) {
    float *part = field + (size_t)(turn % PIPES) * PIPE_FLOATS;
#pragma omp target update to(part[0 : PIPE_FLOATS]) depend(inout : part[0]) nowait
#pragma omp target teams distribute parallel for depend(inout : part[0]) nowait
    for (int i = 0; i < PIPE_FLOATS; i++)
      part[i] += 1;
#pragma omp target update from(part[0 : PIPE_FLOATS]) depend(inout : part[0]) nowait
  }
#pragma omp taskwait
}

static void pipes(void) {
  const size_t count = (size_t)PIPES * PIPE_FLOATS;
  float *cells = field = (float *)llvm_omp_target_alloc_host(count * sizeof(float), 0);
  for (size_t i = 0; i < count; i++)
    cells[i] = 0;
#pragma omp target data map(alloc : cells[0 : count])
  measure("pipes", 20, run_pipes);
  require(cells[0] == PIPE_ROUNDS * 21 && cells[count - 1] == PIPE_ROUNDS * 21, "pipes");
  llvm_omp_target_free_host(cells, 0);
}

static double *a, *b, *c, total;

static void upload(void) {
#pragma omp target update to(b[0 : LONG_VECTOR])
}

static void download(void) {
#pragma omp target update from(a[0 : LONG_VECTOR])
}

static void triad_of(double *out, const double *x, const double *y, int count) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < count; i++)
    out[i] = x[i] + 3 * y[i];
}

static double dot_of(const double *x, const double *y, int count) {
  double sum = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum)
  for (int i = 0; i < count; i++)
    sum += x[i] * y[i];
  return sum;
}

static void row_sums_of(double *sums, const double *matrix, int rows, int columns) {
#pragma omp target teams distribute
  for (int row = 0; row < rows; row++) {
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int column = 0; column < columns; column++)
      sum += matrix[(long)row * columns + column];
    sums[row] = sum;
  }
}

static void triad(void) { triad_of(a, b, c, LONG_VECTOR); }
static void dot(void) { total = dot_of(b, c, LONG_VECTOR); }
static void short_dot(void) { total = dot_of(b, c, SHORT_VECTOR); }
static void row_sums(void) { row_sums_of(a, b, MATRIX_ROWS, MATRIX_COLUMNS); }

static void vectors(void) {
  double *out = a = doubles(LONG_VECTOR), *x = b = doubles(LONG_VECTOR);
  double *y = c = doubles(LONG_VECTOR);
#pragma omp target data map(alloc : out[0 : LONG_VECTOR], x[0 : LONG_VECTOR])                      \
    map(to : y[0 : LONG_VECTOR])
  {
    measure("upload", 9, upload);
    measure("triad", 200, triad);
    measure("download", 9, download);
    for (int i = 0; i < LONG_VECTOR; i++)
      require(out[i] == 4 * x[i], "triad");
    measure("dot", 200, dot);
    require(total == sum_of_squares(x, LONG_VECTOR), "dot");
    measure("short_dot", SAMPLES, short_dot);
    require(total == sum_of_squares(x, SHORT_VECTOR), "short_dot");
    measure("row_sums", 200, row_sums);
    download();
    for (int i = 0; i < LONG_VECTOR; i++)
      out[i / MATRIX_COLUMNS] -= x[i];
    require(sum_of_squares(out, MATRIX_ROWS) == 0, "row_sums");
  }
}

// The traffic of STREAM's four kernels and a dot product, 100 times over, as in BabelStream.
static void stream_rounds(double *x, double *y, double *z) {
  for (int round = 0; round < 100; round++) {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < LONG_VECTOR; i++)
      z[i] = x[i];
#pragma omp target teams distribute parallel for
    for (int i = 0; i < LONG_VECTOR; i++)
      y[i] = z[i] + 1;
#pragma omp target teams distribute parallel for
    for (int i = 0; i < LONG_VECTOR; i++)
      z[i] = y[i] - x[i];
    triad_of(x, y, z, LONG_VECTOR);
    total = dot_of(x, y, LONG_VECTOR);
  }
}

// Totals, since the checker looks most closely at a kernel's first runs, which a median would hide.
static void stream(void) {
  double *x = doubles(LONG_VECTOR), *y = doubles(LONG_VECTOR), *z = doubles(LONG_VECTOR);
  double start = microseconds();
#pragma omp target data map(tofrom : x[0 : LONG_VECTOR])                                           \
    map(from : y[0 : LONG_VECTOR], z[0 : LONG_VECTOR])
  {
    double mapped = microseconds();
    stream_rounds(x, y, z);
    printf("stream_kernels %.3f\n", microseconds() - mapped);
  }
  printf("stream %.3f\n", microseconds() - start);
  for (int i = 0; i < LONG_VECTOR; i++)
    total -= x[i] * y[i];
  require(total == 0 && x[3] == 403 && y[3] == 400 && z[3] == 1, "stream");
}

int main(int argc, char **argv) {
  // With no argument, this is what the time to start and exit is measured on.
  empty();
  for (int i = 1; i < argc; i++) {
    if (strcmp(argv[i], "launch") == 0)
      launch();
    else if (strcmp(argv[i], "rows") == 0)
      rows("rows", 2000, 5);
    else if (strcmp(argv[i], "many_rows") == 0)
      rows("many_rows", 200000, 1);
    else if (strcmp(argv[i], "ahead") == 0)
      chain(), steps(), pipes();
    else if (strcmp(argv[i], "vectors") == 0)
      vectors();
    else if (strcmp(argv[i], "stream") == 0)
      stream();
    else
      require(0, argv[i]);
  }
  return EXIT_SUCCESS;
}
