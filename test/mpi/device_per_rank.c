// Each rank's device 0 is another device, on every thread, and the others stay within its reach.
//
// REQUIRES: host
// BUILD: %cc %s -o %t
// RUN: env OMPI_COMM_WORLD_LOCAL_RANK=1 %t | grep -x 0123
// RUN: export FERRY_DEVICE_PER_RANK=" On"
// RUN: %t 2>&1 | grep -x 0123
// RUN: env OMPI_COMM_WORLD_LOCAL_RANK=1 %t | grep -x 1230
// RUN: env MPI_LOCALRANKID=2 %t | grep -x 2301
// RUN: env PMI_RANK=12 SLURM_LOCALID=7 %t | grep -x 3012
//
// An mpirun inside an allocation of Slurm's hands its own local rank, 0, to every process.
// RUN: env SLURM_LOCALID=0 OMPI_COMM_WORLD_LOCAL_RANK=3 %t | grep -x 3012
// RUN: env SLURM_LOCALID=0 MPI_LOCALRANKID=1 %t | grep -x 1230
//
// RUN: env PMI_RANK=5 %t 2>&1 | FileCheck %s
// CHECK: FERRY_DEVICE_PER_RANK has no effect, since the launcher gives no local rank
// CHECK: 0123

#include "../Inputs/expect.h"
#include <pthread.h>
#include <string.h>

static void *use_the_default_device(void *number) {
  int *seen = number;
#pragma omp target map(from : seen[0])
  *seen = omp_get_device_num();
  return NULL;
}

int main(void) {
  int seen = -1;
  pthread_t thread;
  pthread_create(&thread, NULL, use_the_default_device, &seen);
  pthread_join(thread, NULL);
  EXPECT(seen == 0);
  for (int device = 0; device < omp_get_num_devices(); device++) {
#pragma omp target device(device) map(from : seen)
    seen = omp_get_device_num();
    const char *uid = omp_get_uid_from_device(device);
    EXPECT(seen == device && omp_get_device_from_uid(uid) == device);
    putchar(uid[strlen(uid) - 1]);
  }
  putchar('\n');
}
