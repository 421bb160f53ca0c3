// Memory that is freed while another library's stream still has work on it is not given out again
// before that has ended, as with the driver's own `free`.
//
// REQUIRES: cuda
// BUILD: %cc -O1 %s -o %t
// RUN: env FERRY_CHECK=off %t

#include "../Inputs/cuda_driver.h"
#include <unistd.h>

enum { COUNT = 1000 };

static void *stream;
static int cells[COUNT];

static void linger(void *unused) { usleep(200000); }

static void overwrite_later(int *memory) {
  CUDA(cuLaunchHostFunc, (void *, void (*)(void *), void *), stream, linger, NULL);
  CUDA(cuMemsetD32Async, (int *, unsigned, size_t, void *), memory, 99, COUNT, stream);
}

static void expect_new_data_to_last(void) {
#pragma omp target data map(cells)
  {
#pragma omp target
    cells[0] = 1;
    CUDA(cuStreamSynchronize, (void *), stream);
  }
  EXPECT(cells[0] == 1 && cells[COUNT - 1] == 0);
}

int main(void) {
  use_primary_context();
  CUDA(cuStreamCreate, (void **, unsigned), &stream, 1);
  expect_new_data_to_last();

  int *memory = omp_target_alloc(sizeof cells, 0);
  overwrite_later(memory);
  omp_target_free(memory, 0);
  expect_new_data_to_last();

  int *mapped = cells;
#pragma omp target data map(alloc : mapped[0 : COUNT]) use_device_ptr(mapped)
  overwrite_later(mapped);
  expect_new_data_to_last();
}
