// Each engine and distribution of <random> gives a kernel what it gives the host.
//
// REQUIRES: gpu
// BUILD: %cxx -O0 %s -o %t.O0 && %cxx -O2 %s -o %t.O2
// RUN: %t.O0 && %t.O2

#include "../Inputs/expect.h"
#include <cmath>
#include <random>

using namespace std;

constexpr int COUNT = 33, DRAWS = 3;

template <class Engine, class Distribution>
static void draw(double *&out, unsigned seed, Distribution distribution) {
  Engine engine(seed);
  for (int i = 0; i < DRAWS; i++)
    *out++ = distribution(engine);
}

static void draw_all(double *out, unsigned seed) {
  using Small = minstd_rand;
  uniform_real_distribution<double> real(-1, 2);
  draw<minstd_rand0>(out, seed, real);
  draw<mt19937>(out, seed, real);
  draw<mt19937_64>(out, seed, real);
  draw<ranlux24>(out, seed, real);
  draw<ranlux48>(out, seed, real);
  draw<knuth_b>(out, seed, real);
  draw<independent_bits_engine<Small, 40, uint64_t>>(out, seed, real);
  draw<linear_congruential_engine<uint64_t, 48271, 1, (1ul << 61) - 1>>(out, seed, real);
  draw<Small>(out, seed, uniform_real_distribution<float>());
  draw<mt19937_64>(out, seed, uniform_int_distribution<long>(-5, 1l << 40));
  draw<Small>(out, seed, uniform_int_distribution<int>(1, 6));
  draw<Small>(out, seed, bernoulli_distribution(.4));
  draw<Small>(out, seed, binomial_distribution<int>(5, .3));
  draw<Small>(out, seed, binomial_distribution<int>(500, .3));
  draw<Small>(out, seed, negative_binomial_distribution<int>(5, .3));
  draw<Small>(out, seed, geometric_distribution<int>(.1));
  draw<Small>(out, seed, poisson_distribution<int>(3));
  draw<Small>(out, seed, poisson_distribution<int>(300));
  draw<Small>(out, seed, exponential_distribution<double>(2));
  draw<Small>(out, seed, gamma_distribution<double>(.5, 2));
  draw<Small>(out, seed, weibull_distribution<double>(2, 3));
  draw<Small>(out, seed, extreme_value_distribution<double>(2, 3));
  draw<Small>(out, seed, normal_distribution<double>(2, 3));
  draw<Small>(out, seed, normal_distribution<float>(2, 3));
  draw<Small>(out, seed, lognormal_distribution<double>(1, .5));
  draw<Small>(out, seed, chi_squared_distribution<double>(3));
  draw<Small>(out, seed, cauchy_distribution<double>(0, 2));
  draw<Small>(out, seed, fisher_f_distribution<double>(3, 4));
  draw<Small>(out, seed, student_t_distribution<double>(3));
  draw<Small>(out, seed, discrete_distribution<int>({1, 5, 2}));
  double bounds[] = {0, 1, 4}, weights[] = {1, 3, 2};
  draw<Small>(out, seed, piecewise_constant_distribution<double>(bounds, bounds + 3, weights));
  draw<Small>(out, seed, piecewise_linear_distribution<double>(bounds, bounds + 3, weights));
  seed_seq seeds{seed, 2u};
  Small seeded(seeds);
  draw<Small>(out, seeded(), real);
}

int main() {
  constexpr int SEEDS = 4, EXACT = 12;
  static double there[SEEDS][COUNT * DRAWS], here[COUNT * DRAWS];
  // clang checks the types of all that a plain region can call.
#pragma omp target map(from : there)
  draw_all(there[0], 0);
#pragma omp target teams distribute parallel for map(from : there)
  for (unsigned seed = 0; seed < SEEDS; seed++)
    draw_all(there[seed], seed + 1);
  for (unsigned seed = 0; seed < SEEDS; seed++) {
    draw_all(here, seed + 1);
    for (int i = 0; i < COUNT * DRAWS; i++)
      EXPECT(abs(there[seed][i] - here[i]) <=
             (i < EXACT * DRAWS ? 1e-15 : 1e-5) * (1 + abs(here[i])));
  }
}
