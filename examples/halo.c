// The plate of heat.c, cut into a band of rows for each MPI rank.
//
//   FERRY_DEVICE_PER_RANK=on mpirun -n 4 ./halo [--gpu-aware] [STEPS]
//
// A band stays on its rank's device. Before each step, neighbours swap their outermost rows: through
// the host, or with --gpu-aware straight from device memory, which takes an MPI that can do so.
// Each cell is computed alike however the plate is cut, so the checksum never depends on that.

#include <inttypes.h>
#include <math.h>
#include <mpi.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SIDE = 512, INNER = SIDE - 2, DEFAULT_STEPS = 500 };
static const double DIFFUSION = 0.2;

// A band is stored with a row of halo on each side: its own rows are 1 to `rows`.
struct Band {
  long first_row, rows;
  int above, below;
  bool is_gpu_aware;
};

static struct Band band_of(int rank, int ranks) {
  long start = (long)INNER * rank / ranks, end = (long)INNER * (rank + 1) / ranks;
  return (struct Band){.first_row = start,
                       .rows = end - start,
                       .above = rank > 0 ? rank - 1 : MPI_PROC_NULL,
                       .below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL};
}

static double wave(long cell) {
  long row = cell / SIDE, column = cell % SIDE;
  return sin(M_PI * (double)row / (SIDE - 1)) * sin(M_PI * (double)column / (SIDE - 1));
}

static void swap_row(const struct Band *band, double *cells, long own, long halo, int neighbour) {
  if (neighbour == MPI_PROC_NULL)
    return;
  if (band->is_gpu_aware) {
#pragma omp target data use_device_ptr(cells)
    MPI_Sendrecv(cells + own * SIDE, SIDE, MPI_DOUBLE, neighbour, 0, cells + halo * SIDE, SIDE,
                 MPI_DOUBLE, neighbour, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  } else {
#pragma omp target update from(cells[own * SIDE : SIDE])
    MPI_Sendrecv(cells + own * SIDE, SIDE, MPI_DOUBLE, neighbour, 0, cells + halo * SIDE, SIDE,
                 MPI_DOUBLE, neighbour, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
#pragma omp target update to(cells[halo * SIDE : SIDE])
  }
}

// Even ranks start downwards and odd ones upwards, so that all pairs swap at once.
static void exchange(const struct Band *band, double *cells, int rank) {
  for (int turn = rank; turn < rank + 2; turn++) {
    if (turn % 2 == 0)
      swap_row(band, cells, band->rows, band->rows + 1, band->below);
    else
      swap_row(band, cells, 1, 0, band->above);
  }
}

static void step(const double *now, double *next, long rows) {
#pragma omp target teams distribute parallel for collapse(2)
  for (long row = 1; row <= rows; row++) {
    for (long column = 1; column <= INNER; column++) {
      long i = row * SIDE + column;
      double around = now[i - 1] + now[i + 1] + now[i - SIDE] + now[i + SIDE];
      next[i] = now[i] + DIFFUSION * (around - 4 * now[i]);
    }
  }
}

// Rank 0 prints the result. Every rank is told whether it is right.
static bool check(const struct Band *band, const double *cells, long steps, int rank) {
  double decay = pow(1 - 4 * DIFFUSION * (1 - cos(M_PI / (SIDE - 1))), (double)steps), error = 0;
  uint64_t checksum = 0;
  for (long i = SIDE; i < (band->rows + 1) * SIDE; i++) {
    long cell = band->first_row * SIDE + i;
    uint64_t bits;
    memcpy(&bits, &cells[i], sizeof bits);
    checksum += bits * (2 * (uint64_t)cell + 1);
    error = isnan(cells[i]) ? INFINITY : fmax(error, fabs(cells[i] - decay * wave(cell)));
  }
  MPI_Allreduce(MPI_IN_PLACE, &checksum, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  bool is_right = error < 1e-10;
  if (rank == 0)
    printf("%ld steps: checksum %016" PRIx64 ", largest error %.1e: %s\n", steps, checksum, error,
           is_right ? "correct" : "WRONG");
  return is_right;
}

static bool solve(const struct Band *band, long steps, int rank) {
  long count = (band->rows + 2) * SIDE;
  double *storage = malloc(2 * count * sizeof(double));
  if (!storage) {
    perror("halo");
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    return false;
  }
  double *now = storage, *next = storage + count;
  for (long i = 0; i < count; i++)
    now[i] = next[i] = wave(band->first_row * SIDE + i);

#pragma omp target enter data map(to : storage[0 : 2 * count])
  for (long done = 0; done < steps; done++) {
    exchange(band, now, rank);
    step(now, next, band->rows);
    double *older = now;
    now = next;
    next = older;
  }
#pragma omp target exit data map(from : storage[0 : 2 * count])

  bool is_right = check(band, now, steps, rank);
  free(storage);
  return is_right;
}

int main(int argc, char **argv) {
  int rank, ranks, support;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &support);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  struct Band band = band_of(rank, ranks);
  long steps = DEFAULT_STEPS;
  char *rest = "";
  for (int i = 1; i < argc && !*rest; i++) {
    if (strcmp(argv[i], "--gpu-aware") == 0)
      band.is_gpu_aware = true;
    else
      steps = strtol(argv[i], &rest, 10);
  }

  bool is_right = false;
  if (*rest || steps < 1 || ranks > INNER) {
    if (rank == 0)
      fprintf(stderr, "usage: halo [--gpu-aware] [STEPS], on at most %d ranks\n", INNER);
  } else {
    printf("rank %d has rows %ld to %ld on %s\n", rank, band.first_row + 1,
           band.first_row + band.rows, omp_get_uid_from_device(omp_get_default_device()));
    fflush(stdout);
    is_right = solve(&band, steps, rank);
  }
  MPI_Finalize();
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
