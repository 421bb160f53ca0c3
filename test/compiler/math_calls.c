// A call of the math library leaves a loop that does not change its argument, and merges with its twin.
//
// REQUIRES: host
// BUILD: rm -rf %t && mkdir %t && cd %t
// BUILD: %ferry cc --for sm_80 -O2 -save-temps %s -lm -o tuned
// BUILD: %ferry cc --for sm_80 -O2 -save-temps --no-tuning %s -lm -o untuned
// RUN: calls() { grep -c 'call.*slowpath' %t/$1.nvptx64.sm_80.s; }
// RUN: test $(calls tuned) = 1 && test $(calls untuned) -gt 1

#include <math.h>

void weigh(double *values, int count, double angle) {
#pragma omp target map(values[ : count])
  {
    values[0] = sin(angle);
    for (int i = 1; i < count; i++)
      values[i] *= sin(angle);
  }
}

int main(void) {}
