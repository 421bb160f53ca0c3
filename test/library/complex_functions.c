// The functions of <complex.h> agree with the host's, also on both sides of their cuts.
//
// REQUIRES: gpu
// BUILD: %cc -O0 %s -lm -o %t.O0 && %cc -O2 %s -lm -o %t.O2
// RUN: %t.O0 && %t.O2

#include "../Inputs/expect.h"
#include <complex.h>

enum { SIDE = 10, COUNT = 21 };

#define ALL(f, z, out)                                                                             \
  out[0] = cabs##f(z), out[1] = carg##f(z), out[2] = cproj##f(z), out[3] = cexp##f(z),             \
  out[4] = clog##f(z), out[5] = csqrt##f(z), out[6] = cpow##f(z, 1.5f - .5f * I),                  \
  out[7] = csin##f(z), out[8] = ccos##f(z), out[9] = ctan##f(z), out[10] = csinh##f(z),            \
  out[11] = ccosh##f(z), out[12] = ctanh##f(z), out[13] = casin##f(z), out[14] = cacos##f(z),      \
  out[15] = catan##f(z), out[16] = casinh##f(z), out[17] = cacosh##f(z), out[18] = catanh##f(z),   \
  out[19] = conj##f(z), out[20] = creal##f(z) - cimag##f(z)

static void compute(int index, double complex out[2][COUNT]) {
  const float parts[SIDE] = {0, -0., 1e-6, -.6, .8, 1.001, -2.5, 7, -30, 70};
  double complex wide = __builtin_complex(parts[index % SIDE], parts[index / SIDE]);
  float complex narrow = wide;
  ALL(, wide, out[0]);
  ALL(f, narrow, out[1]);
}

int main(void) {
  static double complex there[SIDE * SIDE][2][COUNT], here[2][COUNT];
#pragma omp target teams distribute parallel for map(from : there)
  for (int i = 0; i < SIDE * SIDE; i++)
    compute(i, there[i]);
  for (int i = 0; i < SIDE * SIDE; i++) {
    compute(i, here);
    for (int kind = 0; kind < 2; kind++)
      for (int k = 0; k < COUNT; k++) {
        double complex a = there[i][kind][k], b = here[kind][k];
        EXPECT(a == b || cabs(a - b) <= (kind ? 4e-6 : 1e-14) * cabs(b) ||
               !printf("%d %d\n", i, k));
      }
  }
}
