// A scalar or pointer that no clause names is one variable for all threads, and not the host's.
//
// BUILD: %cxx -O0 -g %s -o %t.0
// BUILD: %cxx -O2 %s -o %t
// RUN: %t.0 && %t && OMP_TARGET_OFFLOAD=disabled %t

#include "../Inputs/expect.h"
#include <omp.h>
#include <utility>

enum { THREADS = 64, CELLS = 200 };

template <class Number> static void across_a_barrier() {
  Number told = 1, sum = 3;
  int last = -1, wrong = 0;
#pragma omp target parallel num_threads(THREADS) reduction(+ : wrong)
  {
    auto is_told = [&] { return told == 5; };
    if (omp_get_thread_num() == omp_get_num_threads() - 1)
      told += 4;
#pragma omp for reduction(+ : sum) lastprivate(last)
    for (int i = 0; i < 10; i++)
      sum += last = i;
    wrong += !is_told() || sum != 48 || last != 9;
  }
  EXPECT(wrong == 0 && told == 1 && sum == 3 && last == -1);
}

static void swapped_pointers() {
  int even[CELLS] = {}, odd[CELLS] = {}, *from = even, *to = odd;
#pragma omp target parallel num_threads(THREADS) map(from[0 : CELLS], to[0 : CELLS])
  for (int step = 0; step < 4; step++) {
#pragma omp for
    for (int i = 0; i < CELLS; i++)
      to[i] = from[(i + 1) % CELLS] + 1;
#pragma omp single
    std::swap(from, to);
  }
  for (int i = 0; i < CELLS; i++)
    EXPECT(even[i] == 4 && odd[i] == 3 && from == even);
}

static void in_turns(int &next) {
  int slots[3][CELLS] = {};
#pragma omp target parallel for num_threads(THREADS) nowait map(slots[0])
  for (int i = 0; i < CELLS; i++) {
    int slot;
#pragma omp atomic capture
    slot = next++;
    slots[0][slot]++;
  }
#pragma omp taskwait
#pragma omp target teams distribute parallel for num_teams(1) dist_schedule(static, 70)            \
    map(slots[1])
  for (int i = 0; i < CELLS; i++) {
#pragma omp critical
    slots[1][next++]++;
  }
  omp_lock_t lock = {};
  int *cursor = slots[2];
#pragma omp target parallel num_threads(THREADS) map(alloc : lock) map(cursor[0 : CELLS])
  {
#pragma omp single
    omp_init_lock(&lock);
#pragma omp for
    for (int i = 0; i < CELLS; i++) {
      omp_set_lock(&lock);
      ++*cursor++;
      omp_unset_lock(&lock);
    }
  }
  for (int i = 0; i < CELLS; i++)
    EXPECT(slots[0][i] == 1 && slots[1][i] == 1 && slots[2][i] == 1 && next == 0);
}

// `j` and `term` race by the rules. Programs that have always had a copy for each thread keep it.
static void scratch_space() {
  int j = 0, term = 0, mine = 7, total = 0, wrong = 0;
#pragma omp target parallel num_threads(THREADS) map(total) firstprivate(mine) reduction(+ : wrong)
  {
    if (omp_get_thread_num() == 1)
      mine = 8;
#pragma omp for
    for (int i = 0; i < CELLS; i++) {
      term = 0;
      for (j = 0; j < 3; j++)
        term += i;
#pragma omp critical
      total += term;
    }
    wrong += mine != 7 + (omp_get_thread_num() == 1);
  }
  EXPECT(wrong == 0 && total == 3 * CELLS * (CELLS - 1) / 2);
}

// So do `slot`, `ticket` and `old`, although each is written in a thread's turn.
static void results_of_a_turn() {
  int slot, ticket, old, next[2] = {}, runs[2][CELLS] = {};
#pragma omp target teams distribute parallel for
  for (int i = 0; i < CELLS; i++) {
#pragma omp atomic capture
    slot = next[0]++;
#pragma omp critical
    {
      old = next[1];
      next[1] = old + 1;
      ticket = old;
    }
    runs[0][slot]++;
    runs[1][ticket]++;
  }
  for (int i = 0; i < CELLS; i++)
    EXPECT(runs[0][i] == 1 && runs[1][i] == 1);
}

int main() {
  int next = 0;
  across_a_barrier<char>();
  across_a_barrier<double>();
  swapped_pointers();
  in_turns(next);
  scratch_space();
  results_of_a_turn();
}
