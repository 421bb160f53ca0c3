// clang 23's arguments, reductions, strided sections and `fb_nullify` mean what they say.
//
// REQUIRES: llvm23 && (host || nvptx)
// BUILD: %clang23 %s %t -O1 -fopenmp-version=61
// BUILD: llvm-objcopy --remove-section=.comment %t %t.stripped
// RUN: %t
// RUN: %t.stripped unsigned
//
// BUILD: %clang23 %S/../mapping/structs_and_pointers.c %t.pointers -O1
// RUN: %t.pointers

#include "../Inputs/expect.h"

static void many_arguments(void) {
  int a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9, j = 10, k = 11, l = 12, sum;
  double half = 0.5;
#pragma omp target map(from : sum)
  sum = a + b + c + d + e + f + g + h + i + j + k + l * half;
  EXPECT(sum == 72);
#pragma omp target
  ;
}

static void reductions(int teams) {
  long sum = 5;
  long most = 0;
#pragma omp target teams distribute parallel for reduction(+ : sum) reduction(max : most)          \
    num_teams(teams)
  for (int i = 0; i < 1000; i++) {
    sum += i;
    most = most > i ? most : i;
  }
  EXPECT(sum == 499505 && most == 999);
#pragma omp target teams distribute reduction(+ : sum) num_teams(teams)
  for (int i = 0; i < 100; i++)
    sum -= i;
  EXPECT(sum == 499505 - 4950);
}

#define EXPECT_STRIDES(Type)                                                                       \
  do {                                                                                             \
    Type m[8][8] = {0};                                                                            \
    _Pragma("omp target data map(m)") {                                                            \
      for (int i = 0; i < 64; i++)                                                                 \
        m[i / 8][i % 8] = 1;                                                                       \
      _Pragma("omp target update to(m[1:3:2][2:2:step])")                                          \
    }                                                                                              \
    for (int row = 0; row < 8; row++)                                                              \
      for (int column = 0; column < 8; column++)                                                   \
        EXPECT(m[row][column] == (row % 2 == 1 && row < 7 && (column == 2 || column == 5)));       \
  } while (0)

static void null_if_unmapped(void) {
  int x = 0, *pointer = &x;
#pragma omp target data use_device_ptr(fb_nullify : pointer)
  EXPECT(!pointer);
#pragma omp target data use_device_ptr(fb_preserve : pointer)
  EXPECT(pointer == &x);
#pragma omp target data map(x)
#pragma omp target data use_device_ptr(fb_nullify : pointer)
  EXPECT(pointer && pointer != &x);
}

int main(int count, char **words) {
  many_arguments();
  reductions(1);
  reductions(7);
  int step = 3;
  EXPECT_STRIDES(double);
  EXPECT_STRIDES(short);
  // For these only the compiler's signature tells bytes from rows.
  if (count == 1)
    EXPECT_STRIDES(char);
  null_if_unmapped();
}
