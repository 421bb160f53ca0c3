// Random graphs of regions, copies and host tasks give what they would one after another.
//
// BUILD: %cc -O2 %s -o %t
// RUN: %t
// RUN: for seed in 1 2 3; do FERRY_SIM_SEED=$seed %t $seed || exit; done

#include "../Inputs/expect.h"
#include <ferry.h>
#include <string.h>
#include <unistd.h>

enum { CELLS = 12, STEPS = 600 };

static unsigned on_host[CELLS], on_device[CELLS];

static void step(unsigned *cells, int kind, int to, int from, unsigned factor) {
  if (kind < 50) {
    on_device[to] = on_device[to] * factor + on_device[from];
#pragma omp target nowait depend(inout : cells[to]) depend(in : cells[from])
    cells[to] = cells[to] * factor + cells[from];
  } else if (kind < 65) {
    on_device[to] = on_host[to];
#pragma omp target update to(cells[to : 1]) nowait depend(inout : cells[to])
  } else if (kind < 80) {
    on_host[to] = on_device[to];
#pragma omp target update from(cells[to : 1]) nowait depend(inout : cells[to])
  } else if (kind < 88) {
    on_host[to] = on_device[to] = on_host[to] ^ on_device[from] * (from != to);
#pragma omp target map(always, tofrom : cells[to : 1]) nowait depend(inout : cells[to])            \
    depend(in : cells[from])
    cells[to] ^= cells[from] * (from != to);
  } else if (kind < 90) {
    on_host[to] += on_host[from] + factor;
#pragma omp task depend(inout : cells[to]) depend(in : cells[from])
    cells[to] += cells[from] + factor;
  } else if (kind < 92) {
    on_device[to] += factor;
#pragma omp target depend(inout : cells[to])
    cells[to] += factor;
  } else if (kind < 95) {
    usleep(factor);
  } else {
#pragma omp taskwait
    EXPECT(memcmp(cells, on_host, sizeof on_host) == 0);
  }
}

static void run(unsigned *cells, unsigned seed) {
  for (int i = 0; i < STEPS; i++) {
    int kind = rand_r(&seed) % 100, to = rand_r(&seed) % CELLS, from = rand_r(&seed) % CELLS;
    step(cells, kind, to, from, rand_r(&seed) % 1000 | 1);
  }
}

int main(int argc, char **argv) {
  unsigned *cells = llvm_omp_target_alloc_host(sizeof on_host, omp_get_default_device());
  unsigned seed = argc > 1 ? atoi(argv[1]) : 0;
  for (int i = 0; i < CELLS; i++)
    cells[i] = on_host[i] = on_device[i] = i;
#pragma omp target data map(cells[0 : CELLS])
  {
    run(cells, seed);
#pragma omp taskwait
#pragma omp parallel num_threads(2)
#pragma omp single
    run(cells, seed + 100);
  }
  EXPECT(memcmp(cells, on_device, sizeof on_device) == 0);
}
