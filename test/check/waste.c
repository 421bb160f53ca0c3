// Copies that change nothing are ranked by the time that they took, with the cure. The twin follows it.
//
// BUILD: %cc -O1 %s -o %t
// RUN: %ferry run --check %t wrong 2>&1 | FileCheck %s
// RUN: %ferry run --check %t 2>&1 | FileCheck %s --check-prefix=TWIN --implicit-check-not=omptarget

// TWIN: omptarget check: 0 errors, 0 likely errors, 0 pieces of advice

#include "../Inputs/expect.h"

enum { SMALL = 1 << 15, LARGE = 1 << 21 };
static int matrix[LARGE], state[SMALL], forces[SMALL], table[SMALL];

static void map_in_a_loop(int is_right) {
#pragma omp target data map(to : matrix) map(tofrom : state) if (is_right)
  for (int step = 0; step < 20; step++) {
#pragma omp target map(to : matrix) map(tofrom : state)
    // CHECK: omptarget advice: {{.*}}waste.c:[[@LINE-1]]: {{.*}} ms lost to mapping inside a loop
    // CHECK-NEXT: matrix: 19 of 20 copies to the device sent bytes that it had already had (152.0 MiB)
    // CHECK-NEXT: state: 19 of 20 copies to the device
    // CHECK-NEXT: Put the loop inside `target data map(to: matrix) map(tofrom: state)`.
    state[step] = matrix[step] + 1;
  }
  EXPECT(state[19] == 1);
}

static void send_again(int is_right) {
#pragma omp target data map(to : forces)
  for (int step = 1; step <= 4; step++) {
    forces[0] = is_right ? step : 0;
#pragma omp target update to(forces)
    // CHECK-DAG: omptarget advice: {{.*}}waste.c:[[@LINE-1]]: {{.*}} ms lost to copies that changed nothing
    // CHECK-DAG: forces: 4 of 4 copies to the device
    // CHECK-DAG: Send forces only when the host has changed it.
  }
}

static void round_trip(int is_right) {
#pragma omp target map(tofrom : table)
  // CHECK-DAG: omptarget advice: {{.*}}waste.c:[[@LINE-1]]: {{.*}} ms lost to copies that changed nothing
  // CHECK-DAG: table: 1 of 1 copies back brought nothing new (128.0 KiB)
  // CHECK-DAG: No kernel changed table: `to` is enough.
  table[0] += is_right;
}

int main(int count, char **arguments) {
  round_trip(count == 1);
  send_again(count == 1);
  map_in_a_loop(count == 1);
  // CHECK: omptarget check: 0 errors, 0 likely errors, 3 pieces of advice
}
