// A parallel region gets each outer variable that it uses, however many they are.
//
// REQUIRES: gpu
// BUILD: %cc -O0 %s -o %t.O0
// BUILD: %cc -O1 %s -o %t.O1
// BUILD: %cc -O3 %s -o %t.O3
// RUN: %t.O0 && %t.O1 && %t.O3

#include "expect.h"

#define SEVEN(each, p) each(p##1) each(p##2) each(p##3) each(p##4) each(p##5) each(p##6) each(p##7)
#define TWENTY_ONE(each, p) SEVEN(each, p##1) SEVEN(each, p##2) SEVEN(each, p##3)
#define SIXTY_THREE(each, p) TWENTY_ONE(each, p##1) TWENTY_ONE(each, p##2) TWENTY_ONE(each, p##3)
#define MANY(each) SIXTY_THREE(each, 1) SIXTY_THREE(each, 2)
#define DECLARE(number) long v##number = number;
#define COUNT_IF_RIGHT(number) +(v##number == number)

static void few(void) {
  long right = 0, v1 = 1, v2 = 2;
#pragma omp target parallel num_threads(1) map(right) firstprivate(v1, v2)
  right = (v1 == 1) + (v2 == 2);
  EXPECT(right, 2);
}

static void many(void) {
  long right = 0;
  MANY(DECLARE)
#pragma omp target parallel num_threads(1) map(right)
  right = MANY(COUNT_IF_RIGHT);
  EXPECT(right, 126);
}

static void many_for_workers(void) {
  long right = 0;
#pragma omp target map(right)
  {
    MANY(DECLARE)
#pragma omp parallel num_threads(2) reduction(+ : right)
    right = MANY(COUNT_IF_RIGHT);
  }
  EXPECT(right, 2 * 126);
}

int main(void) {
  few();
  many();
  many_for_workers();
  return failures;
}
