// Early and late blocks are managed, and `map` prefetches them, until the card would be full.
//
// REQUIRES: sim
// BUILD: %cc -O1 %s -o %t
// RUN: env FERRY_PAGEABLE_MEMORY=off FERRY_SIM_MEMORY=140M LIBOMPTARGET_DEBUG=exec=debug %t 2>&1 \
// RUN:   | grep -E 'prefetching|step' | FileCheck %s

#include "../Inputs/expect.h"

#pragma omp requires unified_shared_memory

enum { BYTES = 60 << 20 };

static void use(char *block, const char *step) {
  fprintf(stderr, "step: %s\n", step);
#pragma omp target map(block[0 : BYTES])
  block[BYTES - 1] = 7;
  EXPECT(block[BYTES - 1] == 7);
}

int main(void) {
  // CHECK: step: early
  // CHECK-NEXT: prefetching {{.*}} to the device
  char *early = malloc(BYTES);
  use(early, "early");
  // CHECK-NEXT: step: late
  // CHECK-NEXT: prefetching {{.*}} to the device
  char *late = malloc(BYTES);
  use(late, "late");
  // CHECK-NEXT: step: beyond the card
  use(malloc(BYTES), "beyond the card");
  // CHECK-NEXT: step: room again
  // CHECK-NEXT: prefetching {{.*}} to the device
  free(early);
  use(malloc(BYTES), "room again");

  // CHECK-NEXT: prefetching {{.*}} to the device
  // CHECK-NEXT: step: inside target data
  // CHECK-NEXT: prefetching {{.*}} to the host
#pragma omp target data map(late[0 : BYTES])
  use(late, "inside target data");
}
