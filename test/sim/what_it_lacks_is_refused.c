// An intrinsic or a piece of assembly that the simulator lacks is refused by name when the image
// loads, before any kernel has run.
//
// REQUIRES: sim
// BUILD: %cc -O2 %s -o %t
// RUN: not %t 2>&1 | FileCheck %s --implicit-check-not="first kernel" --check-prefixes=CHECK,%isa
// CHECK: omptarget error:
// nvptx-SAME: llvm.nvvm.read.ptx.sreg.pm0
// nvptx-SAME: the assembly `pmevent 1;`
// amdgcn-SAME: llvm.amdgcn.s.getpc
// amdgcn-SAME: the assembly `s_icache_inv`

#include <stdio.h>

int main(void) {
#pragma omp target
  printf("first kernel\n");

  int counter = 0;
#pragma omp target map(counter)
  {
    counter = 1;
#ifdef __NVPTX__
    counter = __nvvm_read_ptx_sreg_pm0();
    __asm__ volatile("pmevent 1;");
#elif defined(__AMDGCN__)
    counter = __builtin_amdgcn_s_getpc();
    __asm__ volatile("s_icache_inv");
#endif
  }
  return counter;
}
