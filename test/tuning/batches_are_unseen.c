// A valid program cannot tell that a thread runs several iterations at once. The remarks show that
// each loop meets the rule that it is here for.
//
// REQUIRES: gpu
// BUILD: %cc -O2 -Rpass=ferry -Rpass-missed=ferry %s -o %t 2>%t.remarks
// BUILD: %if nvptx %{ sort -t: -k3,3n %t.remarks | FileCheck %s %}
// RUN: %t

#include "../Inputs/expect.h"

enum { THREADS = 32, CELLS = 1000 };
int count = CELLS, one = 1;
static int cells[CELLS + THREADS], own[THREADS];

static void fill(void) {
  for (int i = 0; i < CELLS + THREADS; i++)
    cells[i] = i % 5, own[i % THREADS] = 0;
}

static void expect_each_counted_once(void) {
  int sum = 0;
  for (int thread = 0; thread < THREADS; thread++)
    sum += own[thread];
  EXPECT(sum == CELLS);
}

static void in_place(int *out, const int *in, int n) {
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(THREADS) map(out[ : n])
  // CHECK: unseen.c:[[@LINE+1]]:{{.*}} runs 4 iterations at once
  for (int i = 0; i < n; i++)
    out[i] = in[i] + 1, out[i] += in[i];
  EXPECT(out[0] == 2 && out[n - 1] == 10);
}

static void on_one_thread(int n, int threads) {
#pragma omp target teams distribute parallel for num_teams(1) num_threads(threads)
  // CHECK: unseen.c:[[@LINE+1]]:{{.*}} runs 4 iterations at once
  for (int i = 1; i < n; i++)
    cells[i] = cells[i - one] + 1;
  EXPECT(cells[n - 1] == n - 1);
}

static void with_a_schedule(int n) {
#pragma omp target parallel for num_threads(THREADS) schedule(static, 1)
  for (int i = 0; i < n; i++)
    cells[i + THREADS] = cells[i] + 1;
  EXPECT(cells[CELLS / THREADS * THREADS] == CELLS / THREADS);
}

static void in_pairs(int n) {
#pragma omp target teams distribute parallel for
  // CHECK: unseen.c:[[@LINE+1]]:{{.*}} its accesses are spread out
  for (int i = 0; i < n / 2; i++)
    cells[2 * i] += cells[2 * i + 1];
  EXPECT(cells[2] == 5 && cells[3] == 3);
}

static void by_thread_number(int n) {
#pragma omp target teams distribute parallel for num_teams(1) thread_limit(THREADS)
  // CHECK: unseen.c:[[@LINE+1]]:{{.*}} memory that belongs to the thread
  for (int i = 0; i < n; i++)
    own[omp_get_thread_num() + (cells[i] > 9)]++;
  expect_each_counted_once();
}

static void by_ticket(int n) {
  int tickets = 0;
#pragma omp target parallel num_threads(THREADS) map(tickets)
  {
    int ticket;
#pragma omp critical
    ticket = tickets++;
#pragma omp for
    // CHECK: unseen.c:[[@LINE+1]]:{{.*}} memory that belongs to the thread
    for (int i = 0; i < n; i++)
      own[ticket + (cells[i] > 9)]++;
  }
  expect_each_counted_once();
}

static void in_a_private_array(int n) {
  int seen[5] = {0};
#pragma omp target parallel for num_threads(2) firstprivate(seen)
  // CHECK: unseen.c:[[@LINE+1]]:{{.*}} memory that belongs to the thread
  for (int i = 0; i < n; i++)
    cells[i] = ++seen[cells[i]];
  EXPECT(cells[0] == 1 && cells[n - 1] >= CELLS / 10);
}

static void only_where_it_is_safe(int n, const int *nothing) {
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(THREADS)
  // CHECK: unseen.c:[[@LINE+1]]:{{.*}} runs 4 iterations at once
  for (int i = 0; i < n; i++)
    if (cells[i] > 9)
      cells[i] = nothing[i];
    else if (cells[i] != 0)
      cells[i] = 12 / cells[i];
  EXPECT(cells[0] == 0 && cells[n - 2] == 4 && cells[n - 1] == 3);
}

int main(void) {
  fill(), in_place(cells, cells, count);
  fill(), on_one_thread(count, one);
  fill(), with_a_schedule(count);
  fill(), in_pairs(count);
  fill(), by_thread_number(count);
  fill(), by_ticket(count);
  fill(), in_a_private_array(count);
  fill(), only_where_it_is_safe(count, NULL);
}
