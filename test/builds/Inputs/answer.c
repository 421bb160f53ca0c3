#include <omp.h>

#ifdef __NVPTX__
#define ON_DEVICE 42
#else
#define ON_DEVICE (6 * 7)
#endif

static int on_device(void) { return omp_is_initial_device() ? 0 : ON_DEVICE; }

int answer(void) {
  int value = 0;
#pragma omp target map(from : value)
  value = on_device();
  return value;
}
