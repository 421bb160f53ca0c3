// A kernel that goes wrong stops the program, which names the kernel, the line, the team and the
// thread. Only thread 37 of team 2 is at fault.
//
// REQUIRES: sim
// BUILD: %cc -O1 %s -o %t
// RUN: %t nothing
// RUN: not %t host 2>&1 | FileCheck %s --check-prefixes=ALL,HOST
// RUN: not %t null 2>&1 | FileCheck %s --check-prefixes=ALL,NULL
// RUN: not %t misaligned 2>&1 | FileCheck %s --check-prefixes=ALL,MISALIGNED
// RUN: not %t overrun 2>&1 | FileCheck %s --check-prefixes=ALL,OVERRUN
// RUN: not %t section 2>&1 | FileCheck %s --check-prefixes=ALL,SECTION
// RUN: not %t stale 2>&1 | FileCheck %s --check-prefixes=ALL,STALE
// RUN: not %t uncopied 2>&1 | FileCheck %s --check-prefixes=ALL,UNCOPIED
// RUN: not %t stack 2>&1 | FileCheck %s --check-prefixes=ALL,STACK
// RUN: not %t call 2>&1 | FileCheck %s --check-prefixes=ALL,CALL
// RUN: not %t division 2>&1 | FileCheck %s --check-prefixes=ALL,DIVISION
// RUN: not %t recursion 2>&1 | FileCheck %s --check-prefixes=ALL,RECURSION
// RUN: not %t trap 2>&1 | FileCheck %s --check-prefixes=ALL,TRAP
//
// Without debug information there is no line, and the message says how to get one.
// BUILD: %cc -O1 -g0 %s -o %t.plain
// RUN: not %t.plain host 2>&1 | FileCheck %s --check-prefixes=ALL,PLAIN
//
// ALL: omptarget error: {{.*}} team 2, thread 37:
// PLAIN: Build with -g

#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum {
  Nothing,
  Host,
  None,
  Misaligned,
  Overrun,
  Section,
  Stale,
  Uncopied,
  Stack,
  Call,
  Division,
  Recursion,
  Trap
};
static const char *const names[] = {"nothing",  "host",      "null",     "misaligned", "overrun",
                                    "section",  "stale",     "uncopied", "stack",      "call",
                                    "division", "recursion", "trap"};

struct Table {
  int *rows, *none, *loan, *stale, zero;
  int (*function)(int);
};

#pragma omp declare target
static int totals[100];

static int depth(volatile int *above) {
  volatile int here[64] = {*above + 1};
  return *above < 0 ? 0 : depth(here) + here[1];
}

static int commit(int fault, struct Table *table, int *section, int **uncopied) {
  switch (fault) {
  case Host:
    // HOST-SAME: read 4 bytes at 0x{{.*}}, which is host memory that is not mapped to the device
    // HOST-NEXT: at {{.*}}faults_are_located.c:[[@LINE+1]] in commit
    return table->rows[3];
  case None:
    // NULL-SAME: wrote 4 bytes at 0x8, through a null pointer
    // NULL-NEXT: faults_are_located.c:[[@LINE+1]]
    return table->none[2] = 1;
  case Misaligned:
    // MISALIGNED-SAME: read 8 bytes at 0x{{.*}}, which is not a multiple of 8
    // MISALIGNED-NEXT: faults_are_located.c:[[@LINE+1]]
    return *(volatile long *)((char *)table + table->zero + 4);
  case Overrun:
    // OVERRUN-SAME: wrote 4 bytes at 0x{{.*}}, past the end of the global variable of 400 bytes
    // OVERRUN-NEXT: faults_are_located.c:[[@LINE+1]]
    return ((volatile int *)totals)[table->zero + 100] = 1;
  case Section:
    // SECTION-SAME: read 4 bytes at 0x{{.*}}, past the end of the allocation
    // SECTION-NEXT: faults_are_located.c:[[@LINE+1]]
    return section[table->zero + 5];
  case Stale:
    // STALE-SAME: read 4 bytes at 0x{{.*}} that have been unmapped or freed
    // STALE-NEXT: faults_are_located.c:[[@LINE+1]]
    return *table->stale;
  case Uncopied:
    // UNCOPIED-SAME: at 0x7b7b7b7b7b7b7b7b, through a pointer from memory that nothing has written
    // UNCOPIED-NEXT: faults_are_located.c:[[@LINE+1]]
    return **uncopied;
  case Stack:
    // STACK-SAME: updated 4 bytes at 0x{{.*}}, which is on another thread's stack
    // STACK: faults_are_located.c:[[@LINE+1]]
    return __atomic_fetch_add(table->loan, 1, __ATOMIC_RELAXED);
  case Call:
    // CALL-SAME: called 0x{{.*}}, which is not a function on the device
    // CALL-NEXT: faults_are_located.c:[[@LINE+1]]
    return table->function(1);
  case Division:
    // DIVISION-SAME: divided an integer by zero
    // DIVISION-NEXT: faults_are_located.c:[[@LINE+1]]
    return 7 / table->zero;
  case Recursion:
    // RECURSION-SAME: overflowed its stack, which LIBOMPTARGET_STACK_SIZE can enlarge
    // RECURSION: in depth
    return depth(&table->zero);
  case Trap:
    // TRAP-SAME: trapped
    // TRAP-NEXT: faults_are_located.c:[[@LINE+1]]
    __builtin_trap();
  }
  return 0;
}
#pragma omp end declare target

// ALL: kernel __omp_offloading_{{.*}}_main_l{{[0-9]+}}
int main(int argc, char **argv) {
  int fault = Nothing, result = 0, section[8] = {0};
  while (strcmp(names[fault], argv[1]) != 0)
    fault++;
  struct Table table = {.rows = calloc(8, sizeof(int)), .function = abs};
  int *uncopied[1] = {&result};
#pragma omp target data map(section)
  table.stale = omp_get_mapped_ptr(section, 0);

#pragma omp target teams num_teams(4) thread_limit(64) map(table, result, section[ : 5])           \
    map(alloc : uncopied)
#pragma omp parallel
  {
    int guilty_team = omp_get_team_num() == 2;
    if (guilty_team && omp_get_thread_num() == 5)
      table.loan = __builtin_alloca(sizeof(int));
#pragma omp barrier
    if (guilty_team && omp_get_thread_num() == 37)
      result = commit(fault, &table, section, uncopied);
#pragma omp barrier
  }
  return result;
}
