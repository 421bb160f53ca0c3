; An atomic whose result is used, on a thread's copy of an implicit scalar, is refused.
;
; REQUIRES: host
; RUN: not %opt -passes=ferry-shared-scalars %s 2>&1 | FileCheck %s

; CHECK: :7: error: the threads share `next`
@types = private constant [1 x i64] [i64 800]
@name = private constant [8 x i8] c";next;;\00"
@names = private constant [1 x ptr] [ptr @name]

define void @f(i64 %next) {
  %record = alloca [64 x i8]
  %types = getelementptr i8, ptr %record, i64 32
  store ptr @types, ptr %types
  %names = getelementptr i8, ptr %record, i64 40
  store ptr @names, ptr %names
  %failed = call i1 @__tgt_target_kernel(ptr null, i64 -1, i32 0, i32 0, ptr null, ptr %record)
  br i1 %failed, label %host, label %done
host:
  call void @__omp_offloading_1_2_f_l7(i64 %next)
  br label %done
done:
  ret void
}

define internal void @__omp_offloading_1_2_f_l7(i64 %next) {
  %copy = alloca i64
  store i64 %next, ptr %copy
  %value = load i64, ptr %copy
  call void (ptr, i32, ptr, ...) @__kmpc_fork_call(ptr null, i32 1, ptr @__omp_offloading_1_2_f_l7_body, i64 %value)
  ret void
}

define internal i64 @__omp_offloading_1_2_f_l7_body(ptr %thread, ptr %bound, i64 %next) {
  %copy = alloca i64
  store i64 %next, ptr %copy
  %slot = atomicrmw add ptr %copy, i64 1 monotonic
  ret i64 %slot
}

declare i1 @__tgt_target_kernel(ptr, i64, i32, i32, ptr, ptr)
declare void @__kmpc_fork_call(ptr, i32, ptr, ...)
