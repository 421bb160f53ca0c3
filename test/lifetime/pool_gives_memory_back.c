// Other libraries get the memory that is no longer mapped: all but a bounded part at once, and the
// rest at a pause.
//
// REQUIRES: host || cuda
// BUILD: %cc -DON_%device %s -o %t
//
// The checker's copy of the mapped data would count as held.
// RUN: FERRY_CHECK=off %t

#include "../Inputs/cuda_driver.h"
#include "../Inputs/footprint.h"
#include <sys/mman.h>

enum { PARTS = 48, PART_BYTES = 64 << 20, MOST_KEPT = (1 << 30) / PART_BYTES };

static void *on_device[PARTS];

// CUDA is asked about each address, since its count of free memory includes other processes.
static int parts_held(long heap_before) {
#ifdef ON_cuda
  int (*range_of)(void **, size_t *, void *) =
      dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemGetAddressRange_v2");
  int held = 0;
  void *start;
  size_t bytes;
  for (int part = 0; part < PARTS; part++)
    held += range_of(&start, &bytes, on_device[part]) == 0;
  return held;
#else
  return (footprint().heap - heap_before + PART_BYTES / 2) / PART_BYTES;
#endif
}

int main(void) {
  int device = omp_get_default_device(), kept = 7;
  char (*parts)[PART_BYTES] =
      mmap(NULL, sizeof(char[PARTS][PART_BYTES]), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
#pragma omp target enter data map(to : kept)
  long heap = footprint().heap;

  for (int pauses_all = 0; pauses_all < 2; pauses_all++) {
    for (int part = 0; part < PARTS; part++) {
      char *start = parts[part];
#pragma omp target enter data map(alloc : start[0 : PART_BYTES])
      on_device[part] = omp_get_mapped_ptr(start, device);
    }
    EXPECT(parts_held(heap) == PARTS);
    for (int part = 0; part < PARTS; part++) {
      char *start = parts[part];
#pragma omp target exit data map(delete : start[0 : PART_BYTES])
    }
    printf("the pool keeps %d parts\n", parts_held(heap));
    EXPECT(parts_held(heap) > 0 && parts_held(heap) <= MOST_KEPT);
    if (pauses_all)
      EXPECT(omp_pause_resource_all(omp_pause_soft) == 0);
    else
      EXPECT(omp_pause_resource(omp_pause_soft, device) == 0);
    EXPECT(parts_held(heap) == 0);
  }

  EXPECT(omp_pause_resource((omp_pause_resource_t)7, device) != 0);
  kept = 0;
#pragma omp target exit data map(from : kept)
  EXPECT(kept == 7);
}
