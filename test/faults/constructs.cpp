// Whichever call to the plugin fails, constructs give the right result or stop the program and say
// why. None runs on the host, whose data is stale.
//
// BUILD: %cxx -O1 %s -o %t
// RUN: each() { python3 %S/Inputs/fail_each_call.py %t $1; }
// RUN: each data | FileCheck %s --check-prefix=DATA
// RUN: each code | FileCheck %s --check-prefix=CODE
// RUN: LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD=0 LIBOMPTARGET_LOCK_MAPPED_HOST_BUFFERS=on \
// RUN:   LIBOMPTARGET_PROFILE=%t.json each large | FileCheck %s --check-prefix=LARGE

// DATA: allocate recovered
// DATA: launch stopped
// DATA: open stopped
// DATA: wait stopped
// CODE: construct stopped
// CODE: global stopped
// CODE: kernel stopped
// CODE: load stopped
// LARGE: free recovered
// LARGE: mark stopped
// LARGE: pin recovered

#include "Inputs/steps.h"
#include <string.h>

struct Row {
  int length, *cells;
};
#pragma omp declare mapper(Row row) map(row, row.cells[0 : row.length])

#pragma omp declare target
int launches = 40;
#pragma omp end declare target

static void data() {
  int cells[2][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
  Row rows[2] = {{4, cells[0]}, {4, cells[1]}};
  step("enter");
#pragma omp target enter data map(to : rows[0 : 2])
  step("change");
#pragma omp target map(rows[0 : 2])
  rows[1].cells[3] += omp_is_initial_device() ? -1 : 100;
  step("update");
  cells[0][0] = 10, cells[0][2] = 30;
#pragma omp target update to(cells[0][0 : 2 : 2])
  step("sum");
  int sum = 0;
#pragma omp target teams distribute parallel for num_teams(2) reduction(+ : sum) map(rows[0 : 2])
  for (int i = 0; i < 8; i++)
    sum += rows[i / 4].cells[i % 4];
  EXPECT(sum == 172);
  step("exit");
#pragma omp target exit data map(from : rows[0 : 2])
  EXPECT(cells[1][3] == 108 && !PRESENT(rows));
}

static void code() {
  int result = 0;
  step("task");
#pragma omp target nowait map(from : result)
  {
    int *volatile count = new int(++launches);
    result = omp_is_initial_device() ? -1 : *count;
    delete count;
  }
#pragma omp taskwait
  step("global");
#pragma omp target update from(launches)
  EXPECT(result == 41 && launches == 41);
}

static void large() {
  enum { LENGTH = 1 << 20 };
  static int values[LENGTH];
  values[LENGTH - 1] = 7;
  step("large");
#pragma omp target map(values)
  values[0] = omp_is_initial_device() ? -1 : values[LENGTH - 1];
  EXPECT(values[0] == 7);
}

int main(int, char **arguments) {
  (!strcmp(arguments[1], "data") ? data : !strcmp(arguments[1], "code") ? code : large)();
  step("end");
}
