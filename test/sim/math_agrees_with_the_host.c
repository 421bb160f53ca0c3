// The math library is the GPU's own. Its results are within a few units in the last place of the
// host's, and the same for infinities and NaNs.
//
// REQUIRES: gpu
// BUILD: %cc -O2 %s -o %t -lm
// RUN: %t | FileCheck %s
// CHECK-NOT: differs
// CHECK: compared 1056
// CHECK: half 1.00390625, bfloat 1 1.015625 1.0078125 -inf
// CHECK: third 0x1.5555555555555p-2, inf, raised 0

#define _GNU_SOURCE
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdio.h>

// clang-format off
#define FUNCTIONS(ONE, TWO)                                                                        \
  ONE(sin) ONE(cos) ONE(tan) ONE(asin) ONE(acos) ONE(atan) ONE(sinh) ONE(cosh) ONE(tanh)           \
  ONE(asinh) ONE(exp) ONE(exp2) ONE(expm1) ONE(log) ONE(log2) ONE(log10) ONE(log1p) ONE(sqrt)      \
  ONE(cbrt) ONE(erf) ONE(erfc) ONE(tgamma) ONE(floor) ONE(ceil) ONE(round) ONE(rint) ONE(trunc)    \
  TWO(pow) TWO(atan2) TWO(hypot) TWO(fmod) TWO(remainder) TWO(fmin)
// clang-format on

#define NAME(function) #function,
#define OF_ONE(function) *wide++ = function(x), *narrow++ = function##f(x);
#define OF_TWO(function) *wide++ = function(x, 3), *narrow++ = function##f(x, 3);

static const char *const names[] = {FUNCTIONS(NAME, NAME)};
enum { COUNT = sizeof names / sizeof *names, INPUTS = 16 };

#pragma omp begin declare target
static void evaluate(double x, double *wide, float *narrow) { FUNCTIONS(OF_ONE, OF_TWO) }
#pragma omp end declare target

static int compared;

static void compare(const char *name, double x, double device, double host, double tolerance) {
  compared++;
  if (device != host && !(isnan(device) && isnan(host)) && !(fabs(device / host - 1) <= tolerance))
    printf("%s(%g) differs: %.17g for %.17g\n", name, x, device, host);
}

// Ties go to the even one, and a double just above a tie must not be rounded twice.
static void round_to_16_bits(void) {
  double x[] = {1 + 0x1p-8, 1 + 0x1p-8, 1 + 0x3p-8, 1 + 0x1p-8 + 0x1p-40, -1e300};
#pragma omp target map(x)
  {
    x[0] = (_Float16)x[0];
#if defined(__NVPTX__) || defined(__AMDGCN__)
    for (int i = 1; i < 5; i++)
      x[i] = i < 3 ? (__bf16)(float)x[i] : (__bf16)x[i];
#endif
  }
  printf("half %.9g, bfloat %.9g %.9g %.9g %g\n", x[0], x[1], x[2], x[3], x[4]);
}

static void ignore_the_host_modes(void) {
  double x[] = {3, 0};
  feclearexcept(FE_ALL_EXCEPT);
  fesetround(FE_UPWARD);
  feenableexcept(FE_DIVBYZERO);
#pragma omp target map(x)
  for (int i = 0; i < 2; i++)
    x[i] = 1 / x[i];
  printf("third %a, %g, raised %d\n", x[0], x[1], fetestexcept(FE_DIVBYZERO));
}

int main(void) {
  // The large ones take the slow way of reducing an angle, which is written in assembly.
  const double inputs[INPUTS] = {0,      0x1p-30, 0.25,   -0.625,  1,        -2,        2.5, 3.75,
                                 -7.125, 8.5,     0x3p20, 0x5p100, INFINITY, -INFINITY, NAN, 0.875};
  double wide[INPUTS][COUNT], host_wide[COUNT];
  float narrow[INPUTS][COUNT], host_narrow[COUNT];
#pragma omp target teams distribute parallel for map(to : inputs) map(from : wide, narrow)
  for (int i = 0; i < INPUTS; i++)
    evaluate(inputs[i], wide[i], narrow[i]);

  for (int i = 0; i < INPUTS; i++) {
    evaluate(inputs[i], host_wide, host_narrow);
    for (int f = 0; f < COUNT; f++) {
      compare(names[f], inputs[i], wide[i][f], host_wide[f], 12 * DBL_EPSILON);
      compare(names[f], inputs[i], narrow[i][f], host_narrow[f], 12 * FLT_EPSILON);
    }
  }
  printf("compared %d\n", compared);
  round_to_16_bits();
  ignore_the_host_modes();
}
