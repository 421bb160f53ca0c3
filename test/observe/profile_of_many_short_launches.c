// Most of a long run's short launches are only counted, and the table still has them all.
//
// REQUIRES: gpu
// BUILD: %cc -O2 %s -o %t
// RUN: %ferry run --profile %t.json %t 2>&1 | FileCheck %s --check-prefixes=ALL,SOME
// RUN: python3 %S/Inputs/summarise_trace.py %t.json | FileCheck %s --check-prefix=TRACE
// RUN: FERRY_WAIT=on %ferry run --profile %t.json %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ALL --implicit-check-not=counted
// RUN: python3 %S/Inputs/summarise_trace.py %t.json | grep 'stream: kernel .* x3000'

// ALL: 3000 kernels
// ALL-DAG: 3000 kernel of 1 x
// ALL-DAG: 1 1.0 MiB to device table
// SOME: short launches were counted

// TRACE-DAG: host, thread: untimed target
// TRACE-DAG: stream: to device table[0:cells] bytes=1048576 x1

#include "../Inputs/expect.h"

int main(void) {
  static char table[1 << 20] = {1};
  int count = 0;
#pragma omp target data map(count)
  for (int step = 0; step < 3000; step++) {
    // The one launch that copies is unlike the others.
    int cells = step == 2500 ? sizeof table : 0;
#pragma omp target map(count) map(to : table[0 : cells])
    count += cells ? table[0] : 1;
  }
  EXPECT(count == 3000);
}
