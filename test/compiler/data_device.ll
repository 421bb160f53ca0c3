; Only the end that shares its arrays with a beginning is tied to that one's device.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-data-device %s | FileCheck %s

; CHECK: call i32 @omp_get_default_device()
; CHECK: @__tgt_target_data_begin_mapper(ptr null, i64 -1, i32 1, ptr %region)
; CHECK-NEXT: @__tgt_target_data_end_mapper(ptr null, i64 -1, i32 1, ptr %exit)
; CHECK: [[NUMBER:%.*]] = select i1 {{%.*}}, i64 -1, i64
; CHECK-NEXT: @__tgt_target_data_end_mapper(ptr null, i64 [[NUMBER]], i32 1, ptr %region)
define void @f() {
  %region = alloca [1 x ptr]
  %exit = alloca [1 x ptr]
  call void @__tgt_target_data_begin_mapper(ptr null, i64 -1, i32 1, ptr %region)
  call void @__tgt_target_data_end_mapper(ptr null, i64 -1, i32 1, ptr %exit)
  call void @__tgt_target_data_end_mapper(ptr null, i64 -1, i32 1, ptr %region)
  ret void
}

declare void @__tgt_target_data_begin_mapper(ptr, i64, i32, ptr)
declare void @__tgt_target_data_end_mapper(ptr, i64, i32, ptr)
