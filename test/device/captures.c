// A parallel region gets each outer variable that it uses, up to the limit, however far the link
// is optimised.
//
// REQUIRES: gpu
// BUILD: %cc -O0 %s -o %t.O0
// BUILD: %cc -O1 %s -o %t.O1
// BUILD: %cc -O3 %s -o %t.O3
// RUN: %t.O0 && %t.O1 && %t.O3
// RUN: not %t.O1 one-more 2>&1 | FileCheck %s
// RUN: not %t.O3 one-more 2>&1 | FileCheck %s
// CHECK: a parallel region uses 65 outer variables; the limit is 64

#include "expect.h"

#define SEVEN(each, p) each(p##1) each(p##2) each(p##3) each(p##4) each(p##5) each(p##6) each(p##7)
#define TWENTY_ONE(each, p) SEVEN(each, p##1) SEVEN(each, p##2) SEVEN(each, p##3)
#define SIXTY_THREE(each) TWENTY_ONE(each, 1) TWENTY_ONE(each, 2) TWENTY_ONE(each, 3)
#define DECLARE(number) long v##number = number;
#define COUNT_IF_RIGHT(number) +(v##number == number)

static void few(void) {
  long right = 0, v1 = 1, v2 = 2;
#pragma omp target parallel num_threads(1) map(right) firstprivate(v1, v2)
  right = (v1 == 1) + (v2 == 2);
  EXPECT(right, 2);
}

static void most(void) {
  long right = 0;
  SIXTY_THREE(DECLARE)
#pragma omp target parallel num_threads(1) map(right)
  right = SIXTY_THREE(COUNT_IF_RIGHT);
  EXPECT(right, 63);
}

static void one_more(void) {
  long right = 0, v1 = 1;
  SIXTY_THREE(DECLARE)
#pragma omp target parallel num_threads(1) map(right)
  right = COUNT_IF_RIGHT(1) SIXTY_THREE(COUNT_IF_RIGHT);
}

int main(int argc, char **argv) {
  few();
  most();
  if (argc > 1)
    one_more();
  return failures;
}
