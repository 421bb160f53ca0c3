// Each kernel races in one run and not in its twin, and the first run finds it whatever the order.
//
// REQUIRES: sim
// BUILD: %cc -O2 %s -o %t
// RUN: not %ferry run --check %t wrong 2>&1 | FileCheck %s --implicit-check-not=omptarget
// RUN: FERRY_SIM_SEED=5 not %ferry run --check %t wrong 2>&1 | grep 'check: 5 errors, 1 likely error'
// RUN: %ferry run --check %t 2>&1 | FileCheck %s --check-prefix=TWIN --implicit-check-not=omptarget

// TWIN: omptarget check: 0 errors, 0 likely errors

#include <omp.h>

enum { THREADS = 128 };

static void between_teams(int is_right) {
  int count = 0;
#pragma omp target teams num_teams(4) map(count)
  // CHECK: omptarget error: {{.*}}found.c:[[@LINE-1]]: a data race on count, at byte 0
  // CHECK-NEXT: teams 0-1, thread 0: wrote it
  // CHECK-NEXT: found.c:[[@LINE+5]]
  if (is_right) {
#pragma omp atomic
    count++;
  } else {
    count = omp_get_team_num() + 1;
  }
}

static void with_a_neighbour(int is_right) {
  double row[THREADS + 1] = {0};
#pragma omp target teams distribute parallel for map(row)
  // CHECK: omptarget error: {{.*}}found.c:[[@LINE-1]]: a data race on row, at byte 8
  // CHECK-NEXT: team 0, thread 0: read it
  // CHECK-NEXT: found.c:[[@LINE+4]]
  // CHECK: team 0, thread 1: wrote it
  // CHECK-NEXT: found.c:[[@LINE+2]]
  for (int i = 0; i < THREADS; i++)
    row[i] = row[i + !is_right] + 1;
}

static void in_shared_memory(int is_right) {
  int reversed[THREADS];
#pragma omp target teams num_teams(1) thread_limit(THREADS) map(from : reversed)
  // CHECK: omptarget error: {{.*}}found.c:[[@LINE-1]]: a data race on the team's `tile`
  {
    int tile[THREADS] = {0};
#pragma omp parallel
    {
      int threads = omp_get_num_threads();
      for (int i = omp_get_thread_num(); i < THREADS; i += threads)
        tile[i] = i + 1;
      if (is_right) {
#pragma omp barrier
      }
      for (int i = omp_get_thread_num(); i < THREADS; i += threads)
        reversed[i] = tile[THREADS - 1 - i];
    }
  }
}

static void outside_the_lock(int is_right) {
  int total = 0;
#pragma omp target parallel num_threads(THREADS) map(total)
  // CHECK: omptarget error: {{.*}}found.c:[[@LINE-1]]: a data race on total
  {
    if (is_right || omp_get_thread_num() < 64) {
#pragma omp critical
      total += 1;
    } else if (omp_get_thread_num() == 70) {
      total += 2;
    }
  }
}

static void beside_an_atomic(int is_right) {
  int sum = 0, seen[THREADS];
#pragma omp target parallel for num_threads(THREADS) map(sum) map(from : seen)
  // CHECK: omptarget error: {{.*}}found.c:[[@LINE-1]]: a data race on sum
  // CHECK: wrote it atomically
  for (int i = 0; i < THREADS; i++) {
#pragma omp atomic
    sum += 1;
    if (is_right) {
#pragma omp atomic read
      seen[i] = sum;
    } else {
      seen[i] = sum;
    }
  }
}

static void before_a_write(int is_right) {
  int scratch[THREADS], sum = 0;
#pragma omp target data map(alloc : scratch)
  {
#pragma omp target
    for (int i = 0; i < (is_right ? THREADS : 100); i++)
      scratch[i] = i;
#pragma omp target teams distribute parallel for reduction(+ : sum)
    // CHECK: omptarget likely error: {{.*}}found.c:[[@LINE-1]]: the kernel read what nothing has written in scratch, at byte 400
    for (int i = 0; i < THREADS; i++)
      sum += scratch[i] & 1;
  }
}

int main(int count, char **arguments) {
  between_teams(count == 1);
  with_a_neighbour(count == 1);
  in_shared_memory(count == 1);
  outside_the_lock(count == 1);
  beside_an_atomic(count == 1);
  before_a_write(count == 1);
  // CHECK: omptarget check: 5 errors, 1 likely error
}
