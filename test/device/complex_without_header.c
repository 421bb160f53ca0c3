// `_Complex` arithmetic needs no header, and has C's limits at zero and infinity.
//
// BUILD: %cc -O2 %s -o %t
// RUN: %t

#include "expect.h"

int main(int count, char **arguments) {
  double one = count, infinity = one / (count - 1);
  double _Complex z = __builtin_complex(3 * one, 4 * one), far, results[6];
  far = __builtin_complex(infinity, infinity);
  float _Complex small = z;
#pragma omp target map(from : results)
  {
    results[0] = z * z / z;
    results[1] = small * small / small;
    results[2] = z * 0x1p1000 / (z * 0x1p1000);
    results[3] = far * __builtin_complex(one, 0.0);
    results[4] = z / far;
    results[5] = z / (z - z);
  }
  const double expected[][2] = {
      {3, 4}, {3, 4}, {1, 0}, {infinity, infinity}, {0, 0}, {infinity, infinity}};
  for (int i = 0; i < COUNT(results); i++) {
    EXPECT(__real__ results[i], expected[i][0]);
    EXPECT(__imag__ results[i], expected[i][1]);
  }
  return failures;
}
