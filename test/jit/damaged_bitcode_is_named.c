// REQUIRES: sim
// BUILD: %cc -O1 %s -o %t
// RUN: python3 %S/Inputs/damage_bitcode.py contents %t %t.contents
// RUN: not %t.contents 2>&1 | FileCheck %s --check-prefix=CONTENTS
// RUN: python3 %S/Inputs/damage_bitcode.py lengths %t %t.lengths
// RUN: env OMP_TARGET_OFFLOAD=mandatory not %t.lengths 2>&1 | FileCheck %s --check-prefix=LENGTHS
//
// CONTENTS: omptarget error: {{.*}}the bitcode image is damaged, or is from a newer LLVM
// CONTENTS-NEXT: error:
// LENGTHS: a damaged image: its bitcode is cut short

int main(void) {
  int status = 1;
#pragma omp target map(status)
  status = 0;
  return status;
}
