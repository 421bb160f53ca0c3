// One rank of each machine tells the user if several GPUs are there and only the first is used.
//
// REQUIRES: host
// BUILD: %ferry cc --for sim,sim-amdgpu -O1 %s -o %t
// RUN: env SLURM_LOCALID=1 %t 2>&1 | FileCheck %s
// CHECK: ranks used only the first of its 2 GPUs
// CHECK-NEXT: FERRY_DEVICE_PER_RANK=on
//
// RUN: is_silent() { env "$@" %t 2>&1 | count 0; }
// RUN: is_silent && is_silent SLURM_LOCALID=0 && is_silent SLURM_LOCALID=2
// RUN: is_silent SLURM_LOCALID=1 OMP_DEFAULT_DEVICE=1
// RUN: is_silent SLURM_LOCALID=1 FERRY_DEVICE_PER_RANK=on
// RUN: is_silent SLURM_LOCALID=1 FERRY_DEVICE_PER_RANK=off

int main(void) {
#pragma omp target
  ;
}
