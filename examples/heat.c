// Heat diffusion on a square plate whose edges are held at zero.
//
// The plate starts in the shape of a sine wave, which each step only shrinks by a known factor. So
// the result can be checked exactly.

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 512, CELLS = SIDE * SIDE, STEPS = 500 };
static const double DIFFUSION = 0.2;

static double wave(int cell) {
  int row = cell / SIDE, column = cell % SIDE;
  return sin(M_PI * row / (SIDE - 1)) * sin(M_PI * column / (SIDE - 1));
}

static void step(const double *now, double *next) {
#pragma omp target teams distribute parallel for collapse(2)
  for (int row = 1; row < SIDE - 1; row++) {
    for (int column = 1; column < SIDE - 1; column++) {
      int i = row * SIDE + column;
      double around = now[i - 1] + now[i + 1] + now[i - SIDE] + now[i + SIDE];
      next[i] = now[i] + DIFFUSION * (around - 4 * now[i]);
    }
  }
}

int main(void) {
  static double plate[CELLS], spare[CELLS];
  for (int i = 0; i < CELLS; i++)
    plate[i] = spare[i] = wave(i);

  double heat = 0, seconds = 0;
  int device = -1;
#pragma omp target data map(tofrom : plate) map(to : spare)
  {
#pragma omp target map(from : device)
    device = omp_get_device_num();

    double start = omp_get_wtime();
    for (int done = 0; done < STEPS; done += 2) {
      step(plate, spare);
      step(spare, plate);
    }
    seconds = omp_get_wtime() - start;

#pragma omp target teams distribute parallel for reduction(+ : heat)
    for (int i = 0; i < CELLS; i++)
      heat += plate[i];
  }

  double decay = pow(1 - 4 * DIFFUSION * (1 - cos(M_PI / (SIDE - 1))), STEPS);
  double error = 0, expected_heat = 0;
  for (int i = 0; i < CELLS; i++) {
    error = fmax(error, fabs(plate[i] - decay * wave(i)));
    expected_heat += decay * wave(i);
  }
  int is_right = error < 1e-10 && fabs(heat / expected_heat - 1) < 1e-10;

  printf("%d steps on a %d x %d plate in %.1f ms, on device %d (%s)\n", STEPS, SIDE, SIDE,
         1e3 * seconds, device, omp_get_uid_from_device(device));
  printf("Largest error %.1e: %s\n", error, is_right ? "correct" : "WRONG");
  return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
