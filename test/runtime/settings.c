// BUILD: %cc -O1 %s -o %t
// RUN: env OMP_NUM_TEAMS=2 OMP_TEAMS_THREAD_LIMIT=1 %t | FileCheck %s --check-prefix=GRID
// GRID: 2 teams of 1
//
// RUN: env LIBOMPTARGET_INFO=" 0X30 " %t 2>&1 | FileCheck %s --check-prefix=INFO
// RUN: env LIBOMPTARGET_INFO=-1 %t 2>&1 | FileCheck %s --check-prefix=INFO
// INFO: Copying data from host to device, {{.*}} Size=8, Name=grid
// INFO: Launching kernel __omp_offloading_{{.*}}_main_l{{[0-9]+}} with [{{[0-9]+}},1,1] blocks
// INFO: Copying data from device to host, {{.*}} Size=8, Name=grid
//
// RUN: env LIBOMPTARGET_STACK_SIZE=4k LIBOMPTARGET_HEAP_SIZE=" 64M" FERRY_ON=" %device " \
// RUN:   LIBOMPTARGET_SHARED_MEMORY_SIZE=0x100 LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD=-1 \
// RUN:   LIBOMPTARGET_LOCK_MAPPED_HOST_BUFFERS=MANDATORY %t 2>&1 | FileCheck %s --check-prefix=QUIET
// QUIET-NOT: omptarget
// QUIET: teams of
//
// RUN: env LIBOMPTARGET_HEAP_SIZE=lots FERRY_ON=gpu %t 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: omptarget warning: FERRY_ON="gpu" is ignored: expected one of cuda,
// BAD: omptarget warning: LIBOMPTARGET_HEAP_SIZE="lots" is ignored: expected a size
// BAD: teams of
//
// RUN: not env OMP_DEFAULT_DEVICE=9 %t 2>&1 | FileCheck %s --check-prefix=DEFAULT
// DEFAULT: there is no device 9
// DEFAULT: OMP_DEFAULT_DEVICE

#include <omp.h>
#include <stdio.h>

int main(void) {
  int grid[2] = {0};
#pragma omp target teams distribute parallel for map(tofrom : grid)
  for (int i = 0; i < 1000; i++)
    if (i == 0)
      grid[0] = omp_get_num_teams(), grid[1] = omp_get_num_threads();
  printf("%d teams of %d\n", grid[0], grid[1]);
}
