// A run of regions that keeps coming back is started as a graph, and each still gets its own arguments
// and grid, also after its library has been closed and another has taken its place.
//
// REQUIRES: gpu
// BUILD: %cc -O2 -fPIC -shared -DFACTOR=3 %s -o %t.3.so
// BUILD: %cc -O2 -fPIC -shared -DFACTOR=5 %s -o %t.5.so
// BUILD: %cc -O2 %s -o %t
// RUN: %t %t.3.so %t.5.so
// RUN: %if cuda %{ LIBOMPTARGET_DEBUG=cuda %t %t.3.so %t.5.so 2>&1 | grep 'become a graph' %}

enum { CELLS = 300, ROUNDS = 30, STEPS = 27 };

// The order of the steps shows in the result. A few differ from round to round.
#define LENGTH(round, step) ((step) == 5 ? 10 * (round) + 1 : CELLS)
#define TERM(round, step) ((step) % 9 == 2 ? (round) : (step))

#ifdef FACTOR

void run_round(unsigned *cells, int round) {
  for (int step = 0; step < STEPS; step++) {
    int length = LENGTH(round, step), term = TERM(round, step);
#pragma omp target teams distribute parallel for
    for (int i = 0; i < length; i++)
      cells[i] = FACTOR * cells[i] + term;
  }
}

#else

#include "../Inputs/expect.h"
#include <dlfcn.h>
#include <string.h>

static unsigned cells[CELLS], expected[CELLS];

int main(int argc, char **argv) {
#pragma omp target data map(alloc : cells)
  for (int turn = 0; turn < 4; turn++) {
    void *library = dlopen(argv[1 + turn % 2], RTLD_NOW);
    void (*run_round)(unsigned *, int) = (void (*)(unsigned *, int))dlsym(library, "run_round");
#pragma omp target update to(cells)
    for (int round = 0; round < ROUNDS; round++) {
      run_round(cells, round);
#pragma omp target update from(cells)
      for (int step = 0; step < STEPS; step++)
        for (int i = 0; i < LENGTH(round, step); i++)
          expected[i] = (turn % 2 ? 5 : 3) * expected[i] + TERM(round, step);
      EXPECT(memcmp(cells, expected, sizeof cells) == 0);
    }
    dlclose(library);
  }
}

#endif
