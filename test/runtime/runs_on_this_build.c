// The library in the process is this build's, no other offload runtime is there, and the kernel
// runs on the kind of device that is under test.
//
// BUILD: %cc %s -o %t
// RUN: %t %lib/libomptarget.so.22.1 | FileCheck %s --check-prefixes=CHECK,%device

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
  int on_host = 1;
#pragma omp target map(from : on_host)
  on_host = omp_is_initial_device();
  printf("is initial %d\n", on_host);
  // CHECK: is initial 0

  char line[4096], *expected = realpath(argv[1], NULL);
  int ours = 0, others = 0;
  FILE *maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof line, maps)) {
    if (strstr(line, expected))
      ours = 1;
    else if (strstr(line, "/libomptarget") || strstr(line, "/libLLVM"))
      others = 1;
  }
  printf("ours %d, others %d\n", ours, others);
  // CHECK: ours 1, others 0

  printf("device %s\n", omp_get_uid_from_device(omp_get_default_device()));
  // host: device HOST-0
  // cuda: device GPU-
  // amdgpu: device GPU-
  // sim: device SIM
}
