// BUILD: %cc -fopenmp-version=52 %s -o %t
// RUN: %t

#include "../Inputs/expect.h"
#include <unistd.h>

static void a_chain_runs_in_order(void) {
  unsigned x = 1, expected = 1;
#pragma omp target enter data map(to : x) depend(out : x) nowait
  for (unsigned i = 0; i < 50; i++) {
#pragma omp target map(tofrom : x) depend(inout : x) nowait
    x = x * 3 + i;
    expected = expected * 3 + i;
  }
#pragma omp target exit data map(from : x) depend(inout : x) nowait
#pragma omp taskwait
  EXPECT(x == expected);
}

static void asynchronous_routines_wait_for_their_dependences(void) {
  int device = omp_get_default_device(), host = omp_get_initial_device();
  int in[4] = {0}, out[4] = {0}, *memory = omp_target_alloc(sizeof in, device);
  const size_t one[] = {1}, three[] = {3}, four[] = {4};
  omp_depend_t order;
#pragma omp depobj(order) depend(inout : in)
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp task depend(out : in) shared(in)
    usleep(50000), in[0] = 7, in[1] = 8;
    EXPECT(omp_target_memset_async(memory, 0, sizeof in, device, 1, &order) == memory);
    EXPECT(omp_target_memcpy_async(memory, in, sizeof(int), 0, 0, device, host, 1, &order) == 0);
    EXPECT(omp_target_memcpy_rect_async(memory, in, sizeof(int), 1, one, three, one, four, four,
                                        device, host, 1, &order) == 0);
    EXPECT(omp_target_memcpy_async(out, memory, sizeof in, 0, 0, host, device, 1, &order) == 0);
#pragma omp taskwait
  }
  EXPECT(out[0] == 7 && out[1] == 0 && out[3] == 8);
}

static void a_region_inside_a_parallel_region_starts_afresh(void) {
#pragma omp parallel num_threads(2)
  {
    int level = -1, threads = 0;
#pragma omp target map(from : level) map(tofrom : threads)
    {
      level = omp_get_level();
#pragma omp parallel num_threads(2) reduction(+ : threads)
      threads++;
    }
    EXPECT(level == 0 && threads == 2);
  }
}

int main(void) {
  a_chain_runs_in_order();
  asynchronous_routines_wait_for_their_dependences();
  a_region_inside_a_parallel_region_starts_afresh();
}
