; Both spellings of a function become one of the library, unless the file defines it.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-fortran-math %s | FileCheck %s

target triple = "amdgcn-amd-amdhsa"

; CHECK: call float @__ocml_exp_f32(float %x)
; CHECK-NEXT: call float @__ocml_exp_f32(float %x)
; CHECK-NEXT: call float @erff(float %x)
define float @erff(float %x) {
  %a = call float @llvm.exp.f32(float %x)
  %b = call float @expf(float %x)
  %c = call float @erff(float %x)
  ret float %a
}

declare float @expf(float)

!llvm.ident = !{!0}
!0 = !{!"flang version 22"}
