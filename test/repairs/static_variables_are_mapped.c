// A `declare target` variable that has no name outside its file or library is the device's all the same.
//
// BUILD: for n in 1 2; do %cc -O2 -c %s -DPART=$n -o %t.$n.o || exit; done
// BUILD: %cc -O2 %s %t.1.o %t.2.o -o %t
// BUILD: for n in 1 2; do %cc -O0 -fvisibility=hidden -c %s -DPART=$n -o %t.$n.o || exit; done
// BUILD: %cc -O0 -fvisibility=hidden %s %t.1.o %t.2.o -o %t.hidden
// RUN: %t
// RUN: %t.hidden
// RUN: OMP_TARGET_OFFLOAD=disabled %t
// RUN: %ferry inspect %t | FileCheck %s
// CHECK: 32 {{ *}}table{{$}}

#include "../Inputs/expect.h"

#ifdef PART
#define JOIN(name, number) name##number
#define OWN(name, number) JOIN(name, number)

static int count = PART;
int OWN(shown, PART);
static int limits[2];
#pragma omp allocate(limits) allocator(omp_const_mem_alloc)
#pragma omp declare target(count, OWN(shown, PART), limits)

#pragma omp begin declare target
static double table[4];
static int take(void) { return count++ + table[1] + limits[1] + OWN(shown, PART); }
#pragma omp end declare target

static void send(double *values) {
#pragma omp target update to(values[0 : 4])
}

void OWN(part, PART)(void) {
  int taken;
  count += 10;
#pragma omp target map(from : taken) map(always, tofrom : count)
  taken = take();
  EXPECT(taken == 10 + PART && count == 11 + PART);

  count = 1, table[1] = 20 * PART, limits[1] = 300, OWN(shown, PART) = 4000;
#pragma omp target update to(count, limits) to(OWN(shown, PART))
  send(table);
#pragma omp target map(from : taken)
  taken = take(), table[2] = count;
#pragma omp target update from(table, count)
  EXPECT(taken == 4301 + 20 * PART && count == 2 && table[2] == 2);
}
#else
void part1(void), part2(void);

int main(void) {
  part1();
  part2();
}
#endif
