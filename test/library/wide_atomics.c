// Atomics of 16 bytes need no library on the command line, and their kinds exclude each other.
//
// BUILD: %cc -Wno-atomic-alignment -O0 %s -o %t.O0 && %cc -Wno-atomic-alignment -O2 %s -o %t.O2
// RUN: %t.O0 && %t.O2

#include "../Inputs/expect.h"

enum { COUNT = 600, BINS = 50 };

static void count_on(int is_offloaded) {
  double _Complex bins[BINS] = {0};
  unsigned __int128 total = 0, last = 0, passed = 0;
#pragma omp target teams distribute parallel for map(bins, total, last,                            \
                                                         passed) if (target : is_offloaded)
  for (int i = 0; i < COUNT; i++) {
    unsigned __int128 step = ~0ul, mine = step * i, old = __atomic_load_n(&total, __ATOMIC_RELAXED);
#pragma omp atomic
    bins[i % BINS] += __builtin_complex(1., 2.);
    if (i % 3 == 0 ||
        !__atomic_compare_exchange_n(&total, &old, old + step, 0, __ATOMIC_SEQ_CST, 0))
      __atomic_fetch_add(&total, step, __ATOMIC_RELAXED);
    old = __atomic_exchange_n(&last, mine, __ATOMIC_SEQ_CST);
#pragma omp atomic
    passed += old;
  }
  for (int i = 0; i < BINS; i++)
    EXPECT(bins[i] == __builtin_complex(1., 2.) * (COUNT / BINS));
  EXPECT(total == (unsigned __int128)~0ul * COUNT);
  EXPECT(passed + last == (unsigned __int128)~0ul * (COUNT * (COUNT - 1) / 2));
}

int main(void) {
  count_on(1);
  count_on(0);
}
