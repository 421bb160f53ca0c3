// Code that Ferry does not compile.

#include <unistd.h>

void foreign(void) {}

int MPI_Barrier(int communicator) { return communicator; }

void call_twice(void (*step)(int *, int), int *cells, int count) {
  step(cells, count);
  step(cells, count);
}

void foreign_taskwait(void) {
#pragma omp taskwait
}

void set_late_in_a_task(int *cell, int value) {
#pragma omp task depend(out : cell[0])
  usleep(30000), *cell = value;
}

void read_in_a_task(int *cell, int *seen) {
#pragma omp task depend(in : cell[0])
  *seen = *cell;
}
