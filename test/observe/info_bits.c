// Each bit of LIBOMPTARGET_INFO brings its own lines and no others, in the form that people grep.
//
// BUILD: %cc -O1 %s -o %t
// RUN: %t 2>&1 | FileCheck %s --allow-empty --check-prefix=SILENT --implicit-check-not=omptarget
// RUN: says() { LIBOMPTARGET_INFO=$1 %t 2>&1 | grep info: | FileCheck %s --check-prefix=$2 --implicit-check-not=info:; }
// RUN: says 1 ARGUMENTS && says 2 MAPPED && says 8 TABLE && says 16 LAUNCH
// RUN: says 0x20 COPIES && says 0x40 ABSENT
// RUN: not env LIBOMPTARGET_INFO=4 %t fail 2>&1 | FileCheck %s --check-prefix=FAILURE
// RUN: not %t fail 2>&1 | FileCheck %s --check-prefix=PLAIN

// SILENT-NOT: info

int main(int count, char **arguments) {
  int grid[512] = {0}, absent[2];
#pragma omp target enter data map(to : grid[0 : 256])
  // ARGUMENTS: omptarget device 0 info: Entering OpenMP data region at {{.*}}info_bits.c:[[@LINE-1]] with 1
  // ARGUMENTS-NEXT: info: to(grid[0:256])[1024]
  // TABLE: info: Creating new map entry with HstPtrBase={{.*}} Size=1024, Name=grid[0:256]
  // COPIES: info: Copying data from host to device, HstPtr={{.*}} Size=1024, Name=grid[0:256]

  if (count > 1) {
#pragma omp target enter data map(to : grid)
    // FAILURE: omptarget error: {{.*}} extends
    // FAILURE: OpenMP Host-Device pointer mappings:
    // FAILURE-NEXT: count 1, holds 0 grid[0:256]
    // PLAIN: omptarget error:
    // PLAIN-NOT: pointer mappings
  }

#pragma omp target teams distribute parallel for num_teams(2) thread_limit(64) map(grid[0 : 256])
  for (int i = 0; i < 256; i++)
    grid[i] = i;
  // ARGUMENTS: info: Entering OpenMP kernel at {{.*}}info_bits.c:[[@LINE-3]] with 1 arguments:
  // ARGUMENTS-NEXT: info: tofrom(grid[0:256])[1024]
  // MAPPED: info: Mapping exists with {{.*}} DynRefCount=2 (incremented){{.*}} Name=grid[0:256]
  // MAPPED-NEXT: info: Mapping exists with {{.*}} DynRefCount=1 (decremented)
  // LAUNCH: info: Launching kernel __omp_offloading_{{.*}}_main_l[[@LINE-7]] with [{{[12]}},1,1] blocks
  // LAUNCH-SAME: and [{{1|64}},1,1] threads in {{SPMD|BARE}} mode

#pragma omp target update from(absent)
  // ARGUMENTS: info: Updating OpenMP data at
  // ARGUMENTS-NEXT: info: from(absent)[8]
  // ABSENT: info: Variable absent does not have a valid device counterpart

#pragma omp target exit data map(from : grid[0 : 256])
  // ARGUMENTS: info: Exiting OpenMP data region at
  // ARGUMENTS-NEXT: info: from(grid[0:256])[1024]
  // MAPPED-NEXT: info: Mapping exists with {{.*}} DynRefCount=0 (decremented)
  // TABLE-NEXT: info: Removing map entry with {{.*}} Size=1024, Name=grid[0:256]
  // COPIES-NEXT: info: Copying data from device to host, {{.*}} Size=1024, Name=grid[0:256]
  return grid[255] != 255;
}
