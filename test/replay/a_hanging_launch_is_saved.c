// A launch that does not end is saved while it runs, and the simulator says who waits.
//
// REQUIRES: sim || cuda
// BUILD: %cc -O2 %s -o %t
// RUN: rm -rf %t.d && FERRY_SIM_PATIENCE=off %ferry run --record %t.d %t %t.d 2>&1 | FileCheck %s
// RUN: %if sim %{ FERRY_SIM_PATIENCE=100ms not %ferry replay %t.d 2>&1 | grep 'spinning on' %}

#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void *end_once_saved(void *folder) {
  char pattern[4096];
  snprintf(pattern, sizeof pattern, "%s/*.region", (char *)folder);
  for (glob_t found; glob(pattern, 0, NULL, &found) != 0;)
    usleep(100000);
  sleep(1);
  _exit(0);
}

int main(int count, char **arguments) {
  pthread_t user;
  pthread_create(&user, NULL, end_once_saved, arguments[1]);
  int is_ready = 0;
  // CHECK: saved.c:[[@LINE+2]]: the kernel has run for 5s, and may hang
  // CHECK-NEXT: Saved for `ferry replay`
#pragma omp target map(is_ready)
  for (int seen = 0; !seen;) {
#pragma omp atomic read
    seen = is_ready;
  }
}
