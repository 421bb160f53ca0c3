// Reductions of any type, in each mode, with teams that end inside a warp.
//
// BUILD: %cxx -O0 %s -o %t.O0
// BUILD: %cxx -O3 %s -o %t.O3
// RUN: %t.O0
// RUN: for seed in 1 2 3; do FERRY_SIM_SEED=$seed %t.O3 || exit; done

#include "expect.h"
#include <complex>
#include <omp.h>

constexpr int N = 1000;
constexpr long SUM = N * (N - 1) / 2;

struct Best {
  double value = -1;
  short index = -1;
};
#pragma omp declare reduction(best:Best : omp_out = omp_in.value > omp_out.value ? omp_in : omp_out)

static void combined(int teams, int threads) {
  long sum = 5;
  char any = 0;
  short lowest = N;
  double product = 1;
  int bins[9] = {};
  std::complex<double> wave(1, 1);
  Best best;
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(threads)            \
    reduction(+ : sum, bins, wave) reduction(|| : any) reduction(min : lowest)                     \
    reduction(* : product) reduction(best : best)
  for (int i = 0; i < N; i++) {
    sum += i;
    any = any || i == 777;
    lowest = N - i < lowest ? N - i : lowest;
    product *= i % 100 ? 1 : 2;
    bins[i % 9]++;
    wave += std::complex<double>(i, -1);
    if (i * 7 % N > best.value)
      best = {double(i * 7 % N), short(i)};
  }
  EXPECT(sum, SUM + 5);
  EXPECT(any, 1);
  EXPECT(lowest, 1);
  EXPECT(product, 1024);
  EXPECT(bins[0], 112);
  EXPECT(bins[8], 111);
  EXPECT(wave.real(), SUM + 1);
  EXPECT(wave.imag(), 1 - N);
  EXPECT(best.index, 857);
}

static void separate(int teams, int threads) {
  long in_team = 0, across = 0, both = 0, split = 0, rows[10];
#pragma omp target parallel for num_threads(threads) reduction(+ : in_team)
  for (int i = 0; i < N; i++)
    in_team += i;

#pragma omp target teams distribute num_teams(teams) reduction(+ : across)
  for (int i = 0; i < N; i++)
    across += i;

#pragma omp target teams distribute num_teams(teams) thread_limit(128) reduction(+ : both)         \
    map(from : rows)
  for (int row = 0; row < 10; row++) {
    long sum = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : sum)
    for (int i = 0; i < N / 10; i++)
      sum += row * (N / 10) + i;
    rows[row] = sum;
    both += sum;
  }

#pragma omp target teams num_teams(teams) thread_limit(128) reduction(+ : split)
#pragma omp distribute parallel for num_threads(threads) reduction(+ : split)
  for (int i = 0; i < N; i++)
    split += i;

  EXPECT(in_team, SUM);
  EXPECT(across, SUM);
  EXPECT(both, SUM);
  EXPECT(rows[9], 94950);
  EXPECT(split, SUM);
}

static void inside_a_region(int threads) {
  int first = 0, second = 0, nested = 0, wrong = 0;
#pragma omp target parallel num_threads(threads) map(first, second, nested, wrong)
  {
#pragma omp for reduction(+ : first)
    for (int i = 0; i < N; i++)
      first++;
#pragma omp for reduction(+ : second, nested) schedule(dynamic, 16)
    for (int i = 0; i < N; i++) {
      int inner = 0;
#pragma omp parallel for reduction(+ : inner)
      for (int j = 0; j < 3; j++)
        inner += j;
      nested += inner;
      second += first;
    }
    if (second != N * N)
#pragma omp atomic
      wrong++;
  }
  EXPECT(nested, 3 * N);
  EXPECT(wrong, 0);
}

static void array_section() {
  int storage[12] = {}, *counts = storage;
#pragma omp target teams distribute parallel for num_teams(5) map(counts[0 : 12])                  \
    reduction(+ : counts[2 : 8])
  for (int i = 0; i < N; i++)
    counts[2 + i % 8]++;
  for (int i = 0; i < 12; i++)
    EXPECT(storage[i], i >= 2 && i < 10 ? N / 8 : 0);
}

// Launches of one kernel that overlap must not share their scratch memory.
static void from_several_host_threads() {
  int wrong = 0;
#pragma omp parallel num_threads(4) reduction(+ : wrong)
  for (int repeat = 0; repeat < 10; repeat++) {
    long sum = 0, scale = omp_get_thread_num() + 1;
#pragma omp target teams distribute parallel for num_teams(8) reduction(+ : sum)
    for (int i = 0; i < N; i++)
      sum += scale * i;
    wrong += sum != scale * SUM;
  }
  EXPECT(wrong, 0);
}

int main() {
  const int grids[][2] = {{1, 1}, {1, 100}, {2, 31}, {3, 33}, {40, 3}, {7, 64}, {150, 32}};
  for (auto [teams, threads] : grids) {
    combined(teams, threads);
    separate(teams, threads);
    inside_a_region(threads);
  }
  array_section();
  from_several_host_threads();
  return failures;
}
