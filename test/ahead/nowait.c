// Dependences between `nowait` constructs on present or pinned data are kept by the device. All else
// that can wait for a task, or be waited for by one, keeps its meaning.
//
// REQUIRES: gpu
// BUILD: clang -O2 -fopenmp -c %S/Inputs/foreign.c -o %t.foreign.o
// BUILD: %cc -O2 -fopenmp-version=51 %s %t.foreign.o -o %t
// RUN: %t
// RUN: %S/Inputs/calls.sh %t | FileCheck %s

#include "Inputs/case.h"
#include <ferry.h>
#include <unistd.h>

void foreign_taskwait(void), set_late_in_a_task(int *, int), read_in_a_task(int *, int *);

static int *a, *b, *c;

static void add(int *to, const int *from) {
#pragma omp target nowait depend(inout : to[0]) depend(in : from[0])
  *to += *from;
}

static void send(int *cell) {
#pragma omp target update to(cell[0 : 1]) nowait depend(inout : cell[0])
}

static void fetch(int *cell) {
#pragma omp target update from(cell[0 : 1]) nowait depend(inout : cell[0])
}

static void start_from(int first, int second, int third) {
  *a = first, *b = second, *c = third;
#pragma omp target update to(a[0 : 1], b[0 : 1], c[0 : 1])
}

static void on_the_device(void) {
  // CHECK: chain: launch launch launch wait.
  CASE(chain, add(a, c), add(a, c), add(a, c); _Pragma("omp taskwait"));
  // CHECK: timed: launch launch wait.
  CASE(timed, add(a, c), omp_get_wtime(), add(a, c); _Pragma("omp taskwait"));
  // CHECK: join: launch launch signal signal wait_for launch wait wait.
  CASE(join, add(a, c), add(b, c), add(a, b); _Pragma("omp taskwait"));
  start_from(0, 0, 1);
  // CHECK: pinned: copy launch signal copy wait.
  CASE(pinned, *a = 5, send(a), add(a, c), fetch(a); _Pragma("omp taskwait"));
  EXPECT(*a == 6);
}

#define ENDS_WITH(...)                                                                             \
  start_from(1, 0, 2);                                                                             \
  __VA_ARGS__;                                                                                     \
  EXPECT(*a == 3)

static void waits(void) {
  ENDS_WITH(add(a, c), fetch(a), foreign_taskwait());
  ENDS_WITH(add(a, c), fetch(a); _Pragma("omp taskwait depend(in : a[0])"));
  ENDS_WITH(_Pragma("omp taskgroup") add(a, c), fetch(a));
  ENDS_WITH(_Pragma("omp parallel num_threads(2)") _Pragma("omp single nowait") add(a, c),
            fetch(a));
  ENDS_WITH(add(a, c); _Pragma("omp target update from(a[0 : 1]) depend(in : a[0])"));
  omp_depend_t order;
#pragma omp depobj(order) depend(inout : a[0])
  ENDS_WITH(_Pragma("omp target nowait depend(depobj : order)") *a += 2; fetch(a);
            _Pragma("omp taskwait"));
  ENDS_WITH(for (int i = 0; i < 2;
                 i++) { _Pragma("omp target nowait depend(mutexinoutset : a[0])")++ *a; } fetch(a);
            _Pragma("omp taskwait"));
  omp_interop_t object = omp_interop_none;
  ENDS_WITH(add(a, c), fetch(a);
            _Pragma("omp interop init(targetsync : object) depend(in : a[0])"));
#pragma omp interop destroy(object)
}

static void host_tasks(void) {
  int seen[2] = {0};
  start_from(0, 0, 1);
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    set_late_in_a_task(a, 10);
    send(a), add(a, c), fetch(a);
    read_in_a_task(a, &seen[0]);
    add(b, c), fetch(b);
    read_in_a_task(b, &seen[1]);
  }
  EXPECT(seen[0] == 11 && seen[1] == 1);
}

// The host makes a pageable copy, so that has to wait for the one before it.
static void pageable_data(void) {
  int cell = 1, *pageable = &cell;
  start_from(0, 0, 4);
#pragma omp target data map(to : cell)
  {
    add(pageable, c), fetch(pageable), send(pageable), add(a, pageable), fetch(a);
#pragma omp taskwait
  }
  EXPECT(cell == 5 && *a == 5);
}

int main(void) {
  a = llvm_omp_target_alloc_host(3 * sizeof(int), omp_get_default_device()), b = a + 1, c = a + 2;
  *a = *b = *c = 0;
#pragma omp target data map(to : a[0 : 3])
  {
    on_the_device();
    waits();
    host_tasks();
    pageable_data();
  }
}
