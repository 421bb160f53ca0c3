// The trace has the host's threads and the device's streams, and the table says where the time went.
//
// BUILD: %cc -O1 %s -o %t
// RUN: rm -rf %t.d && mkdir %t.d && %ferry run --profile %t.d/trace.json %t 2> %t.table
// RUN: FileCheck %s --check-prefix=TABLE < %t.table
// RUN: python3 %S/Inputs/summarise_trace.py %t.d/trace.json | FileCheck %s
//
// Each rank has a file of its own.
// RUN: for rank in 0 1; do SLURM_PROCID=$rank PMI_RANK=$rank LIBOMPTARGET_PROFILE=%t.d/job.json %t; done
// RUN: python3 %S/Inputs/summarise_trace.py %t.d/job.rank1.json | grep 'host of rank 1'
// RUN: test -s %t.d/job.rank0.json -a ! -e %t.d/job.json
//
// A file that cannot be written costs the trace, but neither the run nor the table.
// RUN: LIBOMPTARGET_PROFILE=%t.d/none/trace.json %t 2>&1 | FileCheck %s --check-prefixes=LOST,TABLE
// RUN: not %ferry run --profile %t.d/none/trace.json %t 2>&1 | grep 'a folder that exists'

// LOST: omptarget warning: cannot write the profile {{.*}}trace.json: No such file
// TABLE: omptarget profile
// TABLE-NEXT: ms count bytes in all
// TABLE-NEXT: 4 kernels
// TABLE-NEXT: 9 768.1 KiB copies
// TABLE-NEXT: waiting
// TABLE: the host's own code
// TABLE: ms count bytes by line
// TABLE-DAG: 3 768.0 KiB {{.*}}a "quoted" \ näme.c:10
// TABLE-DAG: 3 384.0 KiB to device field
// TABLE-DAG: 3 384.0 KiB from device field

// CHECK-DAG: device 0, stream: to device field bytes=131072 x3
// CHECK-DAG: device 0, stream: from device field bytes=131072 x3
// CHECK-DAG: device 0, stream: kernel {{.*}}a "quoted" \ näme.c:10 bytes=None x3
// CHECK-DAG: host, thread: target {{.*}}a "quoted" \ näme.c:10 bytes=None x3
// CHECK-DAG: host, thread: omp_target_memcpy bytes=None x1
// CHECK: longest kernel: {{.*}}näme.c:16

#include <omp.h>

#line 1 "a \"quoted\" \\ näme.c"
static double field[16384];

int main(void) {
  int device = omp_get_default_device();
  void *buffer = omp_target_alloc(64, device);
  omp_target_memcpy(buffer, field, 64, 0, 0, device, omp_get_initial_device());
  omp_target_free(buffer, device);

  for (int step = 0; step < 3; step++) {
#pragma omp target map(field)
    field[step] = 1;
  }

  // Far longer than the others, on any device.
  unsigned state = 1;
#pragma omp target map(state)
  for (int i = 0; i < 20000000; i++)
    state = state * state + i;
  return field[2] != 1;
}
