// A `device` clause of -1 means the host, and `target data` ends on the device where it began.
//
// BUILD: %cc -O2 -fopenmp-version=52 %s -o %t
// RUN: %t

#include "../Inputs/expect.h"

static void initial_device(int device) {
  int is_host = 0, x = 1;
#pragma omp target device(device) map(from : is_host)
  is_host = omp_is_initial_device();
  EXPECT(is_host);
#pragma omp target enter data device(device) map(to : x) nowait
#pragma omp taskwait
  EXPECT(!PRESENT(&x));
}

static void default_changes(int from, int to) {
  int x = 1, is_wanted = 1;
  omp_set_default_device(from);
#pragma omp target data map(x) if (is_wanted)
  {
#pragma omp target map(x)
    x = 2;
    omp_set_default_device(to);
  }
  EXPECT(x == 2 && !omp_target_is_present(&x, 0));
}

int main(int argc, char **argv) {
  initial_device(-argc);
  // That is the host, where there is only one device.
  default_changes(0, 1);
  default_changes(-1, 0);
}
