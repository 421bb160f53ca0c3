// `map(to:)` copies nothing that is present, so what the host has changed since does not arrive.
//
// BUILD: %cc -O1 %s -o %t
// RUN: %ferry run --check %t wrong 2>&1 | FileCheck %s --implicit-check-not=omptarget
// RUN: %ferry run --check %t 2>&1 | FileCheck %s --check-prefix=TWIN --implicit-check-not=omptarget

// TWIN: omptarget check: 0 errors, 0 likely errors, 0 pieces of advice

#include "../Inputs/expect.h"
#include <fcntl.h>
#include <unistd.h>

int scale = 1;
#pragma omp declare target(scale)

int main(int count, char **arguments) {
  int is_right = count == 1, weights[64] = {1, 1, 1, 1}, sum;

#pragma omp target data map(to : weights)
  {
    for (int step = 2; step < 5; step++) {
      weights[2] = step;
#pragma omp target update to(weights) if (is_right)
#pragma omp target map(to : weights) map(from : sum)
      // CHECK: omptarget likely error: {{.*}}stale_data.c:[[@LINE-1]]: map(to: weights) copied nothing, so the kernel got stale data
      // CHECK-NEXT: first at byte 8.
      sum = weights[2];
      EXPECT(sum == (is_right ? step : 1));
    }

    // The host may keep values of its own, as long as no `to` says otherwise. And the pages are
    // still the program's: the system can write to them.
    EXPECT(read(open("/dev/zero", O_RDONLY), weights, sizeof weights) == sizeof weights);
#pragma omp target map(from : sum)
    sum = weights[0];
  }

#pragma omp target data map(alloc : weights)
  {
#pragma omp target update to(weights) if (is_right)
#pragma omp target map(to : weights) map(from : sum)
    // CHECK: omptarget likely error: {{.*}}stale_data.c:[[@LINE-1]]: map(to: weights) copied nothing
    // CHECK-NEXT: Nothing has filled the device's copy
    sum = weights[0] != 0;
  }

  scale = 2;
#pragma omp target update to(scale) if (is_right)
#pragma omp target map(to : scale) map(from : sum)
  // CHECK: omptarget likely error: {{.*}}stale_data.c:[[@LINE-1]]: map(to: scale) copied nothing
  // CHECK-NEXT: It is `declare target`
  sum = scale;

  // CHECK: omptarget check: 0 errors, 3 likely errors
  // CHECK-NEXT: 3 times: {{.*}} stale data in weights
}
