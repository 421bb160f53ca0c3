// The kernels that bench/simulator.py times. Each prints its seconds, and checks its result.

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ELEMENTS = 1 << 20, REPEATS = 9, TEAMS = 100000, THREADS = 128 };

static double a[ELEMENTS], b[ELEMENTS], c[ELEMENTS];

static int ascending(const void *left, const void *right) {
  double x = *(const double *)left, y = *(const double *)right;
  return (x > y) - (x < y);
}

static int triad(void) {
  for (int i = 0; i < ELEMENTS; i++) {
    b[i] = i;
    c[i] = 2.0 * i;
  }
  double seconds[REPEATS];
#pragma omp target data map(from : a) map(to : b, c)
  for (int repeat = 0; repeat < REPEATS; repeat++) {
    double start = omp_get_wtime();
#pragma omp target teams distribute parallel for
    for (int i = 0; i < ELEMENTS; i++)
      a[i] = b[i] + 3 * c[i];
    seconds[repeat] = omp_get_wtime() - start;
  }
  qsort(seconds, REPEATS, sizeof *seconds, ascending);
  printf("%g\n", seconds[REPEATS / 2]);
  int wrong = 0;
  for (int i = 0; i < ELEMENTS; i++)
    wrong |= a[i] != 7.0 * i;
  return wrong;
}

// The barrier makes all of a team's threads hold a stack at once.
static int grid(void) {
  int passed = 0;
  double start = omp_get_wtime();
#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS) map(passed)
#pragma omp parallel
  {
#pragma omp barrier
    if (omp_get_thread_num() == THREADS - 1) {
#pragma omp atomic
      passed++;
    }
  }
  printf("%g\n", omp_get_wtime() - start);
  return passed != TEAMS;
}

static int start(void) {
  int on_host = 1;
  double start = omp_get_wtime();
#pragma omp target map(from : on_host)
  on_host = omp_is_initial_device();
  printf("%g\n", omp_get_wtime() - start);
  return on_host;
}

int main(int argc, char **argv) {
  const char *name = argc == 2 ? argv[1] : "";
  if (strcmp(name, "triad") == 0)
    return triad();
  if (strcmp(name, "grid") == 0)
    return grid();
  if (strcmp(name, "start") == 0)
    return start();
  fputs("usage: simulator triad|grid|start\n", stderr);
  return 2;
}
