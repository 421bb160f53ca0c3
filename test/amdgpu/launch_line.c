// LIBOMPTARGET_INFO=16 adds a second line, whose figures are those of the code object's metadata.
//
// REQUIRES: host
// BUILD: %S/Inputs/build_with_twin.sh %ferry cc gfx90a %t -O1 %s
// BUILD: llvm-objcopy --dump-section .llvm.offloading=%t.images %t /dev/null
// BUILD: llvm-offload-binary %t.images --image=file=%t.code,kind=openmp
// RUN: { llvm-readelf --notes %t.code; LIBOMPTARGET_INFO=16 %S/Inputs/on_stand_in.sh 6 %t.twin %t 2>&1; } \
// RUN:   | FileCheck %s
//
// CHECK: .group_segment_fixed_size: [[#LDS:]]
// CHECK: .max_flat_workgroup_size: 128
// CHECK: .sgpr_count: [[#SGPRS:]]
// CHECK: .sgpr_spill_count: [[#SGPR_SPILLS:]]
// CHECK: .vgpr_count: [[#VGPRS:]]
// CHECK: .vgpr_spill_count: [[#VGPR_SPILLS:]]
// CHECK: info: Launching kernel {{.*}} with [3,1,1] blocks and [128,1,1] threads in SPMD mode
// CHECK-NEXT: #Args: 2 Teams x Thrds: 3x 128 (MaxFlatWorkGroupSize: 128) LDS Usage: [[#LDS]]B
// CHECK-SAME: #SGPRs/VGPRs: [[#SGPRS]]/[[#VGPRS]]
// CHECK-SAME: #SGPR/VGPR Spills: [[#SGPR_SPILLS]]/[[#VGPR_SPILLS]] Tripcount: 1000

int main(void) {
  int sum = 0;
#pragma omp target teams distribute parallel for num_teams(3) thread_limit(128) reduction(+ : sum)
  for (int i = 0; i < 1000; i++)
    sum += i;
  return sum != 499500;
}
