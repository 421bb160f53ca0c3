// A shared library whose own kernel shares its state with the program's.

#include "lender.h"

#pragma omp begin declare target
int factor = 2;
const int primes[3] = {2, 3, 5};
static int calls;

struct Start {
  int value;
  Start() : value(factor * 50) {}
};
static Start start;

int count_call() {
  static int own;
  own += STEP;
  return start.value + ++calls + own;
}

Scaler::Scaler(int by) : by(by) {}
int Scaler::scale(int x) const { return x * by * factor; }
#pragma omp end declare target

int count_in_library() {
  int result;
#pragma omp target map(from : result)
  result = count_call() + factor;
  return result;
}
