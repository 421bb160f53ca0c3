; The team's test for the last iteration holds only on the thread that ran it.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-last-iteration %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

@k_kernel_environment = weak_odr protected constant { { i8, i8, i8, i32, i32, i32, i32, i32, i32 }, ptr, ptr } { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } { i8 0, i8 1, i8 2, i32 1, i32 32, i32 0, i32 0, i32 0, i32 0 }, ptr null, ptr null }

; CHECK: call void @__ferry_note_last_iteration(i32 0)
; CHECK-NEXT: @__kmpc_parallel_60
; CHECK: call i32 @__ferry_ran_last_iteration()
; CHECK: [[BOTH:%.*]] = select i1 {{%.*}}, i32 %of.team, i32 0
; CHECK-NEXT: ret i32 [[BOTH]]
define i32 @k(ptr %captures) {
  %flag = alloca i32
  call i32 @__kmpc_target_init(ptr @k_kernel_environment, ptr null)
  call void @__kmpc_distribute_static_init_4(ptr null, i32 0, i32 91, ptr %flag)
  call void @__kmpc_parallel_60(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr @body, ptr null, ptr %captures, i64 1, i32 0)
  %of.team = load i32, ptr %flag
  ret i32 %of.team
}

; CHECK: call void @__ferry_note_last_iteration(i32 %of.thread)
define internal void @body() {
  %flag = alloca i32
  call void @__kmpc_for_static_init_4(ptr null, i32 0, i32 33, ptr %flag)
  %of.thread = load i32, ptr %flag
  ret void
}

declare void @__kmpc_distribute_static_init_4(ptr, i32, i32, ptr)
declare void @__kmpc_for_static_init_4(ptr, i32, i32, ptr)
declare i32 @__kmpc_target_init(ptr, ptr)
declare void @__kmpc_parallel_60(ptr, i32, i32, i32, i32, ptr, ptr, ptr, i64, i32)
