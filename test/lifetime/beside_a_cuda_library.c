// Ferry and a library that uses CUDA itself share the primary context, whichever comes or goes first.
//
// REQUIRES: cuda
// BUILD: %cc %s -o %t
// RUN: for order in library-first ferry-first; do for end in release reset handler; do \
// RUN:   %t $order $end 2>&1 | diff - <(echo done) || exit; done; done

#include "../Inputs/cuda_driver.h"
#include <string.h>

enum { COUNT = 1000 };

static int mapped[COUNT], *foreign;

static void add_foreign_to_mapped(void) {
#pragma omp target teams distribute parallel for is_device_ptr(foreign)
  for (int i = 0; i < COUNT; i++)
    mapped[i] += foreign[i];
}

static void free_foreign(void) {
  if (foreign)
    CUDA(cuMemFree_v2, (int *), foreign);
  foreign = NULL;
}

int main(int argc, char **argv) {
  atexit(free_foreign);
  if (strcmp(argv[1], "library-first") == 0)
    use_primary_context();
#pragma omp target enter data map(to : mapped)
  if (strcmp(argv[1], "ferry-first") == 0)
    use_primary_context();

  // Each side reaches the other's memory.
  int seen = 0;
  CUDA(cuMemAlloc_v2, (int **, size_t), &foreign, sizeof mapped);
  CUDA(cuMemsetD32_v2, (int *, unsigned, size_t), foreign, 21, COUNT);
  CUDA(cuCtxSynchronize, ());
  add_foreign_to_mapped();
  add_foreign_to_mapped();
  int *last = omp_get_mapped_ptr(&mapped[COUNT - 1], 0);
  CUDA(cuMemcpyDtoH_v2, (int *, int *, size_t), &seen, last, sizeof seen);
  EXPECT(seen == 42);

  if (strcmp(argv[2], "release") == 0) {
    free_foreign();
    CUDA(cuDevicePrimaryCtxRelease_v2, (int), 0);
#pragma omp target exit data map(from : mapped)
    EXPECT(mapped[0] == 42);
  } else if (strcmp(argv[2], "reset") == 0) {
    // Many programs end with cudaDeviceReset, which takes Ferry's modules and streams too.
    free_foreign();
    CUDA(cuDevicePrimaryCtxReset_v2, (int), 0);
  }
  printf("done\n");
}
