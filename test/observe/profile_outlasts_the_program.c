// A batch job ends by a signal, and its script may run several programs.
//
// BUILD: %cc -O1 %s -o %t
// RUN: rm -rf %t.d && mkdir %t.d
// RUN: for signal in 6 15; do \
// RUN:   { %ferry run --profile %t.d/$signal.json %t $signal; echo "status $?"; } 2>&1 \
// RUN:     | FileCheck %s -DSTATUS=$((128 + signal)) || exit; \
// RUN:   python3 %S/Inputs/summarise_trace.py %t.d/$signal.json | grep 'stream: kernel .* x5' || exit; done
//
// RUN: for round in 1 2; do %ferry run --profile %t.d/script.json sh -c '%t 0 && %t 0' || exit; done
// RUN: python3 %S/Inputs/summarise_trace.py %t.d/script.json | grep 'stream: kernel .* x5'
// RUN: for trace in %t.d/script.*.json; do \
// RUN:   python3 %S/Inputs/summarise_trace.py $trace | grep 'stream: kernel .* x5' || exit; done

// CHECK: omptarget profile
// CHECK: 5 kernels
// CHECK: status [[STATUS]]

#include <signal.h>
#include <stdlib.h>

int main(int count, char **arguments) {
  int steps = 0;
  for (int step = 0; step < 5; step++) {
#pragma omp target map(steps)
    steps++;
  }
  if (atoi(arguments[1]) == SIGABRT)
    abort();
  raise(atoi(arguments[1]));
  return steps != 5;
}
