// The launch that fails on the device is saved, and the simulator names its line, thread and array.
//
// REQUIRES: (sim && nvptx) || (cuda && llc)
// BUILD: %ferry cc --for %if cuda %{ sim,%for %} %else %{ sim %} -O2 -g1 %s -o %t
// RUN: rm -rf %t.d && not %ferry run --record %t.d %t 2>&1 | FileCheck %s --check-prefix=SAVED
// RUN: not %ferry replay %t.d 2>&1 | grep 'the kernel failed'
// RUN: not %ferry replay --on sim %t.d 2>&1 | FileCheck %s
//
// RUN: rm -rf %t.d && %ferry run --record %t.d --at 29 %t healthy
// RUN: not %ferry replay --on sim --check %t.d 2>&1 | grep 'a data race on last'

// SAVED: the kernel failed
// SAVED: Saved for `ferry replay` in {{.*}}.region

enum { CELLS = 256 };

int main(int count, char **arguments) {
  static double field[CELLS];
  static long neighbour[CELLS];
  int last = 0;
  for (int step = 0; step < 3; step++) {
    // A GPU does not notice the first, and stops at the second.
    neighbour[70] = count == 1 && step == 2 ? CELLS : 0;
    neighbour[200] = count == 1 && step == 2 ? 1L << 40 : 0;
    // CHECK: its_line.c:[[@LINE+4]]: the kernel failed {{.*}} team 0, thread 70: read 8 bytes
    // CHECK-NEXT: its_line.c:[[@LINE+5]]
    // CHECK: is 0 B past the end of field

#pragma omp target parallel for num_threads(CELLS) map(to : field, neighbour) map(last)
    for (int i = 0; i < CELLS; i++)
      last = i + field[neighbour[i]];
  }
}
