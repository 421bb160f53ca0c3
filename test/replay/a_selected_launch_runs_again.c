// A launch runs without its program, with pointers in its data, a global, and a reduction.
//
// REQUIRES: sim || cuda
// BUILD: %cc -O2 %s -o %t
// RUN: rm -rf %t.d && %ferry run --record %t.d --at again.c:1 %t 2>&1 | grep 'no region at line 1 ran'
// RUN: %ferry run --record %t.d --at step.c:2:9 %t 2>&1 | grep 'last launch was number 4, not 9'
// RUN: %ferry run --record %t.d %t 2>&1 | grep 'no kernel failed'
// RUN: not %ferry replay %t.d 2>&1 | grep 'has no recording'
//
// RUN: %ferry run --record %t.d --at step.c:2:3 %t 2>&1 | grep 'step.c:2: Saved .*step.c-2.1.region'
// RUN: %ferry replay %t.d 2>&1 | FileCheck %s --check-prefixes=ALL,SAME
// RUN: not %ferry replay --teams 3 --threads 32 %t.d 2>&1 | FileCheck %s --check-prefixes=ALL,OTHER
// ALL: step 2 prints
// SAME: omptarget replay: step.c:2 took {{.*}} with [2,1,1] blocks
// SAME-NEXT: The result is the recorded one.
// OTHER: with [3,1,1] blocks and [32,1,1] threads
// OTHER-NEXT: The result differs
// OTHER-NEXT: teams, from step.c:2: 1 of 4 bytes, first at byte 0
// OTHER-NOT: bytes
//
// A later recording takes a name of its own, and one that finds no room loses nothing.
// RUN: %ferry run --record %t.d --at 2 %t 2>&1 | grep step.c-2.2.region
// RUN: (trap '' XFSZ; %ferry run --record %t.d --at 2 %t limited) 2>&1 | grep 'not recorded: cannot write'
// RUN: test $(ls -A %t.d | wc -l) = 2 && not %ferry replay %t.d 2>&1 | grep 'several recordings'
// RUN: %ferry replay %t.d/step.c-2.2.region 2>&1 | grep 'step 0 prints'
//
// RUN: head -c 5000 %t.d/step.c-2.1.region > %t.short
// RUN: not %ferry replay %t.short 2>&1 | grep 'tmp.short is cut short'
// RUN: not %ferry replay %s 2>&1 | grep 'again.c is not a recording'

#include "../Inputs/expect.h"
#include <omp.h>
#include <stdio.h>
#include <sys/resource.h>

enum { CELLS = 1000, FIRST = 600 };

#pragma omp declare target
int scale = 1;
#pragma omp end declare target

struct Mesh {
  int *cells, *scale;
};

static long step(struct Mesh *mesh, const int *bonus, int number);

int main(int count, char **arguments) {
  static int cells[CELLS];
  struct Mesh mesh = {cells, &scale};
  int device = omp_get_default_device(), five = 5;
  int *bonus = omp_target_alloc(sizeof five, device);
  omp_target_memcpy(bonus, &five, sizeof five, 0, 0, device, omp_get_initial_device());
  if (count > 1)
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, 1000});
  long sum = 0;
#pragma omp target data map(mesh, mesh.cells[FIRST : CELLS - FIRST], mesh.scale[0 : 1])
  for (int number = 0; number < 4; number++) {
    scale++;
#pragma omp target update to(scale)
    sum = step(&mesh, bonus, number);
  }
  EXPECT(sum == (CELLS - FIRST) * (2 * 14 + 4 * 5));
}

static long step(struct Mesh *mesh, const int *bonus, int number) {
  long sum = 0;
#line 1 "step.c"
  int teams = 0;
#pragma omp target teams distribute parallel for num_teams(2) reduction(+ : sum) map(teams)        \
    is_device_ptr(bonus)
  for (int i = FIRST; i < CELLS; i++) {
    sum += mesh->cells[i] += scale + *mesh->scale + *bonus;
    if (i == FIRST) {
      teams = omp_get_num_teams();
      printf("step %d prints\n", number);
      fflush(stdout);
    }
  }
  return sum;
}
