; Only a store that takes part of a register gets a move before it.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-narrow-stores %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK: store double %real, ptr %p, align 8
; CHECK: call i64 @llvm.nvvm.move.i64(
; CHECK: store double %{{[0-9]+}}, ptr %p, align 4
; CHECK: [[MOVED:%.*]] = call i32 @llvm.nvvm.move.i32(i32 %bits)
; CHECK: [[LOW:%.*]] = trunc i32 [[MOVED]] to i8
; CHECK: store i8 [[LOW]]
define void @f(ptr %p, double %real, i32 %bits) {
  store double %real, ptr %p, align 8
  store double %real, ptr %p, align 4
  %low = trunc i32 %bits to i8
  store i8 %low, ptr %p
  ret void
}
