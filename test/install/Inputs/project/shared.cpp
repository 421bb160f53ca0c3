#include <omp.h>

bool on_device_from_cxx() {
  bool is_host = true;
#pragma omp target map(from : is_host)
  is_host = omp_is_initial_device();
  return !is_host;
}
