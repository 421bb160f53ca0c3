// BUILD: %cc -fopenmp-version=52 %s -o %t
// RUN: %t && %ferry run %t

#include "../Inputs/expect.h"
#include <ferry.h>
#include <string.h>
#include <unistd.h>

static void count(void *calls) { ++*(int *)calls; }

int main(void) {
  int code, calls = 0, is_done = 0;
  omp_interop_t object = omp_interop_none;
#pragma omp interop init(targetsync : object)
  EXPECT(object != omp_interop_none);
  EXPECT(omp_get_interop_int(object, omp_ipr_device_num, &code) == omp_get_default_device());
  EXPECT(code == omp_irc_success);
  EXPECT(omp_get_interop_str(object, omp_ipr_vendor_name, &code) && code == omp_irc_success);
  EXPECT(!omp_get_interop_ptr(object, omp_ipr_device_num, &code) && code == omp_irc_type_int);
  EXPECT(!omp_get_interop_int(object, 5, &code) && code == omp_irc_out_of_range);
  EXPECT(!omp_get_interop_int(omp_interop_none, omp_ipr_vendor, &code) && code == omp_irc_empty);
  EXPECT(strcmp(omp_get_interop_name(object, omp_ipr_device_num), "device_num") == 0);

  EXPECT(ompx_interop_add_completion_callback(object, count, &calls) == 0);
#pragma omp interop use(object) nowait
#pragma omp taskwait
  EXPECT(calls == 1);

#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp task depend(out : is_done) shared(is_done)
    usleep(50000), is_done = 1;
#pragma omp interop destroy(object) depend(in : is_done)
    EXPECT(is_done && object == omp_interop_none && calls == 1);
  }
}
