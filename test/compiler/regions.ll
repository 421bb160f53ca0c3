; A region's body is called directly, with each capture in its own type.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-regions %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK: define void @f
; CHECK: [[WORD:%.*]] = ptrtoint ptr {{%.*}} to i64
; CHECK: call void @body(ptr {{%.*}}, ptr {{%.*}}, i64 [[WORD]])
; CHECK-NOT: @__
; CHECK: }
define void @f(ptr %captures) {
  call void @__kmpc_parallel_60(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr @body, ptr null, ptr %captures, i64 1, i32 0)
  ret void
}

define internal void @body(ptr %thread, ptr %bound, i64 %count) {
  ret void
}

define void @__ferry_run_region(i32, i32, i32, ptr, ptr %captures, i64, i32, ptr %body) {
  call void %body(i32 0, ptr %captures)
  ret void
}

declare i32 @__kmpc_target_init(ptr, ptr)
declare void @__kmpc_parallel_60(ptr, i32, i32, i32, i32, ptr, ptr, ptr, i64, i32)
