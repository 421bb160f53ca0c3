// What ordinary C and C++ call: text, math, complex numbers, and functions
// through pointers and virtual tables.
//
// REQUIRES: gpu
// BUILD: %cxx -O0 -fopenmp-version=52 %s -o %t.O0
// BUILD: %cxx -O3 -fopenmp-version=52 %s -o %t.O3
// RUN: %t.O0 | FileCheck %s
// RUN: %t.O3 | FileCheck %s

#include "expect.h"
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstring>
#include <string_view>
#include <vector>

static int remembered() {
  static std::vector<int> kept(1, 3);
  return kept[0];
}

static void text() {
  char word[] = "ferry";
  int results[6];
#pragma omp target map(to : word) map(from : results)
  {
    char copy[8];
    strcpy(copy, word);
    copy[4] = 'i';
    results[0] = strlen(word);
    results[1] = memcmp(word, copy, results[0]) > 0;
    results[2] = strcmp(copy, word) < 0;
    results[3] = strncmp(copy, word, 4);
    results[4] = std::string_view(word).find('r');
    std::vector<int> grown;
    for (int i = 0; i < 20; i++)
      grown.push_back(i * 7 % 20);
    results[5] = *std::max_element(grown.begin(), grown.end());
    // CHECK: ferry 5 2.50 -7 x
    printf("%s %d %.2f %ld %c\n", word, results[0], 2.5, -7L, 'x');
    // CHECK-NEXT: ferri
    puts(copy);
    strcat(strncpy(copy, word + 3, sizeof copy), "e!");
    // CHECK-NEXT: rye!
    // CHECK-NEXT: !
    puts(copy);
    putchar(*strchr(copy, '!'));
    putchar('\n');
    results[3] += remembered();
  }
  const int expected[] = {5, 1, 1, 3, 2, 19};
  for (int i = 0; i < COUNT(results); i++)
    EXPECT(results[i], expected[i]);
}

constexpr int VALUES = 14;

static void evaluate(double zero, double *values) {
  double two = zero + 2;
  std::complex<double> z(two, -1);
  const double all[VALUES] = {std::pow(-two, 3.0),
                              std::pow(zero, zero),
                              std::pow(zero, -4.0),
                              std::pow(-two, int(two) + 1),
                              std::pow(float(-two), 3.0f),
                              std::exp(two) + std::log(two),
                              std::sin(two) * std::cos(two),
                              std::atan2(two, -1.0),
                              std::fmod(7.5, two),
                              std::erf(two) + std::cbrt(two),
                              (z * z).imag(),
                              (1.0 / z).real(),
                              std::abs(z),
                              std::exp(z).imag()};
  std::copy(all, all + VALUES, values);
}

static void math(double zero) {
  double host[VALUES], device[VALUES];
  evaluate(zero, host);
#pragma omp target map(from : device)
  evaluate(zero, device);
  for (int i = 0; i < VALUES; i++)
    if (i < 5 || !(std::abs(device[i] - host[i]) < 1e-14 * std::abs(host[i])))
      EXPECT(device[i], host[i]);
}

int twice(int x) { return 2 * x; }
int square(int x) { return x * x; }
#pragma omp declare target enter(twice, square) indirect

// A program may translate a host's pointer by itself.
using Function = int (*)(int);
#if defined(__NVPTX__) || defined(__AMDGCN__)
extern "C" Function __llvm_omp_indirect_call_lookup(Function);
#else
static Function __llvm_omp_indirect_call_lookup(Function function) { return function; }
#endif

#pragma omp begin declare target
struct Shape {
  virtual int corners() const = 0;
  virtual ~Shape() {}
};
struct Triangle : Shape {
  int corners() const override { return 3; }
};
struct Square : Shape {
  int corners() const override { return 4; }
};
#pragma omp end declare target

static void calls() {
  Function from_host[] = {twice, square};
  int results[2], corners = 0;
#pragma omp target parallel for map(to : from_host) map(from : results) reduction(+ : corners)
  for (int i = 0; i < 2; i++) {
    results[i] = __llvm_omp_indirect_call_lookup(from_host[i])(5) + (i ? twice : square)(10);
    Shape *shape = i ? (Shape *)new Triangle : new Square;
    corners += shape->corners();
    delete shape;
  }
  EXPECT(results[0], 110);
  EXPECT(results[1], 45);
  EXPECT(corners, 7);
}

int main(int count, char **) {
  text();
  math(count - 1);
  calls();
  return failures;
}
