; An image that has no indirect function needs no look-up.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-needless-lookups %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK: call void %function()
define void @f(ptr %function) {
  %found = call ptr @__llvm_omp_indirect_call_lookup(ptr %function)
  call void %found()
  ret void
}

declare ptr @__llvm_omp_indirect_call_lookup(ptr)
