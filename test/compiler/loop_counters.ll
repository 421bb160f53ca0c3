; A step by a static schedule's stride cannot overflow.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-loop-counters %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK: [[ROOM:%.*]] = sub i32 2147483647, %stride
; CHECK: [[BOUND:%.*]] = call i32 @llvm.smin.i32(i32 %first, i32 [[ROOM]])
; CHECK: add nsw i32 [[BOUND]], %stride
define i32 @f(i32 %first) {
  %at = alloca i32
  call void @__kmpc_for_static_init_4(ptr null, i32 0, i32 33, ptr null, ptr null, ptr null, ptr %at)
  %stride = load i32, ptr %at
  %next = add nsw i32 %first, %stride
  ret i32 %next
}

declare void @__kmpc_for_static_init_4(ptr, i32, i32, ptr, ptr, ptr, ptr)
