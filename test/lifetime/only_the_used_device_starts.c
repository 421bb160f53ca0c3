// Neither loading the program nor counting the devices starts one, and using one starts no other.
//
// REQUIRES: host || cuda
// BUILD: %cc -DON_%device %s -o %t
// RUN: %t

#include "../Inputs/cuda_driver.h"
#include <string.h>

// A global has to be on each device that has started.
int total = 1;
#pragma omp declare target to(total)

static int started_devices(void) {
  int started = 0;
#ifdef ON_cuda
  for (int gpu = 0, is_active; gpu < omp_get_num_devices(); gpu++, started += is_active)
    CUDA(cuDevicePrimaryCtxGetState, (int, unsigned *, int *), gpu, &(unsigned){0}, &is_active);
#else
  char line[4096];
  FILE *maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof line, maps))
    started += strstr(line, "r-xp") && strstr(line, "ferry-image");
  fclose(maps);
#endif
  return started;
}

int main(void) {
  int last = omp_get_num_devices() - 1;
  EXPECT(last >= 0 && started_devices() == 0);
#pragma omp target device(last) map(always, from : total)
  total++;
  EXPECT(total == 2 && started_devices() == 1);
}
