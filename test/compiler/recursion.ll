; A recursive function's shared locals go to its stack, or out of LLVM's sight.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-recursion %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK: alloca [8 x i8], align 16
; CHECK-NEXT: call ptr @__ferry_alloc_frame(i64 4)
; CHECK: call void @__ferry_free_frame(
; CHECK-NEXT: ret void
define void @recursive(ptr %out) {
  %published = call ptr @__kmpc_alloc_shared(i64 4)
  %own = call ptr @__kmpc_alloc_shared(i64 8)
  store ptr %published, ptr %out
  store i64 0, ptr %own
  call void @recursive(ptr %out)
  call void @__kmpc_free_shared(ptr %own, i64 8)
  call void @__kmpc_free_shared(ptr %published, i64 4)
  ret void
}

; CHECK: call ptr @__kmpc_alloc_shared(i64 4)
define ptr @plain() {
  %local = call ptr @__kmpc_alloc_shared(i64 4)
  ret ptr %local
}

declare ptr @__kmpc_alloc_shared(i64)
declare void @__kmpc_free_shared(ptr, i64)
