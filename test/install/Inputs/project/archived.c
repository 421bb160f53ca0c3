#include <omp.h>

int on_device_from_c(void) {
  int is_host = 1;
#pragma omp target map(from : is_host)
  is_host = omp_is_initial_device();
  return !is_host;
}
