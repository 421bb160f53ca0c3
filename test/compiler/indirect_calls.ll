; A virtual call looks up its table and its function.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-indirect-calls %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK: [[TABLE:%.*]] = call ptr @__llvm_omp_indirect_call_lookup(ptr %table)
; CHECK: getelementptr ptr, ptr [[TABLE]], i64 2
; CHECK: [[FUNCTION:%.*]] = call ptr @__llvm_omp_indirect_call_lookup(ptr %function)
; CHECK: call void [[FUNCTION]](ptr %object)
define void @f(ptr %object) {
  %table = load ptr, ptr %object
  %entry = getelementptr ptr, ptr %table, i64 2
  %function = load ptr, ptr %entry
  call void %function(ptr %object)
  ret void
}
