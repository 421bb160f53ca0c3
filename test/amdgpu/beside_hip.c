// A program that calls HIP itself can use an interop object's stream on mapped data, and keeps its
// current device.
//
// REQUIRES: host
// BUILD: %S/Inputs/build_with_twin.sh %ferry cc gfx90a %t -O1 -fopenmp-version=52 %s
// RUN: %S/Inputs/on_stand_in.sh 6 %t.twin %t

#include "../Inputs/expect.h"
#include <dlfcn.h>
#include <omp.h>
#include <string.h>

int main(void) {
  char path[4096];
  snprintf(path, sizeof path, "%s/lib/libamdhip64.so.6", getenv("ROCM_PATH"));
  void *hip = dlopen(path, RTLD_LAZY);
  int (*set_device)(int) = dlsym(hip, "hipSetDevice");
  int (*get_device)(int *) = dlsym(hip, "hipGetDevice");
  int (*fill)(void *, int, size_t, void *) = dlsym(hip, "hipMemsetAsync");
  EXPECT(set_device(1) == 0);

  omp_interop_t object = omp_interop_none;
#pragma omp interop init(target, targetsync : object) device(0)
  EXPECT(omp_get_interop_int(object, omp_ipr_fr_id, NULL) == omp_ifr_hip);
  EXPECT(strcmp(omp_get_interop_str(object, omp_ipr_vendor_name, NULL), "amd") == 0);

  char bytes[64] = {0};
#pragma omp target data map(bytes) device(0)
  {
    void *stream = omp_get_interop_ptr(object, omp_ipr_targetsync, NULL);
    EXPECT(fill(omp_get_mapped_ptr(bytes, 0), 7, sizeof bytes, stream) == 0);
#pragma omp interop destroy(object)
#pragma omp target device(0)
    bytes[63]++;
  }
  int current = -1;
  EXPECT(bytes[0] == 7 && bytes[63] == 8);
  EXPECT(get_device(&current) == 0 && current == 1);
}
