; A task that launches on the original of a reduction takes a lock, and stays in its team.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-task-reductions %s | FileCheck %s

; CHECK: @__kmpc_critical(
; CHECK: @__tgt_target_kernel(
; CHECK: @__kmpc_end_critical(
define void @body(ptr %sum) {
  call ptr @__kmpc_task_reduction_get_th_data(i32 0, ptr null, ptr %sum)
  call i32 @__tgt_target_kernel(ptr null, i64 -1, i32 1, i32 1, ptr null, ptr null)
  ret void
}

define void @entry() {
  call void @body(ptr null)
  ret void
}

; CHECK: call ptr @__kmpc_omp_task_alloc(ptr null, i32 0, i32 1, i64 96, i64 16, ptr @entry)
define void @creator() {
  call ptr @__kmpc_omp_target_task_alloc(ptr null, i32 0, i32 1, i64 96, i64 16, ptr @entry, i64 -1)
  ret void
}

declare ptr @__kmpc_task_reduction_get_th_data(i32, ptr, ptr)
declare i32 @__tgt_target_kernel(ptr, i64, i32, i32, ptr, ptr)
declare ptr @__kmpc_omp_target_task_alloc(ptr, i32, i32, i64, i64, ptr, i64)
