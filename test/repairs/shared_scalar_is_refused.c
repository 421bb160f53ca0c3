// clang gives each team a copy of a scalar that no clause maps, where all should share one.
//
// REQUIRES: host
// BUILD: not %cc -c -DCLAUSE= %s -o %t.o 2>&1 | FileCheck %s
// BUILD: not %cc -c -DCLAUSE= -DAPART %s -o %t.o 2>&1 | FileCheck %s
// BUILD: not %cc -c -DCLAUSE= -DLOCKED %s -o %t.o 2>&1 | FileCheck %s --check-prefix=LOCKED
// BUILD: not %cc -c -DCLAUSE= -DLOCKED -DAPART %s -o %t.o 2>&1 | FileCheck %s --check-prefix=LOCKED
// BUILD: %cc '-DCLAUSE=map(to : next)' %s -o %t
// RUN: %t

int main(void) {
  int next = 0, unread = 0, slots[100] = {0};
#ifdef APART
#pragma omp target CLAUSE
#pragma omp teams distribute parallel for
#else
#pragma omp target teams distribute parallel for CLAUSE
#endif
  for (int i = 0; i < 100; i++) {
    int slot;
#pragma omp atomic
    unread++;
#ifdef LOCKED
    // LOCKED: refused.c:[[@LINE+3]]:12: error: the threads share `next`
    // LOCKED: Name it in map(to: ...)
#pragma omp critical
    slot = next++;
#else
    // CHECK: refused.c:[[@LINE+3]]: error: the threads share `next`, but the compiler gives each a copy
    // CHECK-NEXT: Name it in map(to: ...)
#pragma omp atomic capture
    slot = next++;
#endif
    slots[slot] = 1;
  }
  return slots[99] != 1;
}
