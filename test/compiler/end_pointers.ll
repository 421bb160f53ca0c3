; A launch's pointers may be ends, and a mapped local gets a spare byte.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-end-pointers -S %s | FileCheck %s

; CHECK: @types = {{.*}}[i64 70368744177699, i64 288]
@types = private constant [2 x i64] [i64 35, i64 288]

; CHECK-DAG: = alloca [5 x i8], align 4
; CHECK-DAG: %unmapped = alloca i32
define void @launch() {
  %mapped = alloca i32, align 4
  %unmapped = alloca i32
  %starts = alloca [2 x ptr]
  %record = alloca [13 x ptr]
  store ptr %mapped, ptr %starts
  %types = getelementptr i8, ptr %record, i64 32
  store ptr @types, ptr %types
  %names = getelementptr i8, ptr %record, i64 40
  store ptr null, ptr %names
  call i32 @__tgt_target_kernel(ptr null, i64 -1, i32 1, i32 1, ptr null, ptr %record)
  ret void
}

declare i32 @__tgt_target_kernel(ptr, i64, i32, i32, ptr, ptr)
