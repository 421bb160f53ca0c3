// A file that is compiled twice into one program has its own kernels and variables each time.
//
// BUILD: for t in float double; do %cc -O2 -c %s -DREAL=$t -o %t.$t.o || exit; done
// BUILD: %cc -O2 %s %t.float.o %t.double.o -o %t
// BUILD: for t in float double; do %cc -O0 -g -c %s -DREAL=$t -o %t.$t.o || exit; done
// BUILD: %cc %s %t.float.o %t.double.o -o %t.0
// RUN: %t
// RUN: %t.0
// RUN: OMP_TARGET_OFFLOAD=disabled %t

#include "../Inputs/expect.h"

#ifdef REAL
#define JOIN(name, type) name##type
#define FOR(name, type) JOIN(name, type)

static REAL offset = sizeof(REAL), factor[1] = {sizeof(REAL)};
#pragma omp declare target(offset)
#pragma omp declare target link(factor)

static void scale(REAL *values) {
#pragma omp target teams distribute parallel for map(values[0 : 4]) map(to : factor)
  for (int i = 0; i < 4; i++)
    values[i] = values[i] * factor[0] + offset;
}

double FOR(last_, REAL)(void) {
  REAL values[] = {1, 2, 3, 4};
  offset++;
#pragma omp target update to(offset)
  scale(values);
  return values[3];
}
#else
double last_float(void), last_double(void);

int main(void) { EXPECT(last_float() == 21 && last_double() == 41); }
#endif
