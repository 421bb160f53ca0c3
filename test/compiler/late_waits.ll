; RUN: %opt -passes=ferry-late-waits %s | FileCheck %s
; REQUIRES: host

target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @leaf({{.*}} prefix [16 x i8] c"ferry checks 1
; CHECK-NOT: __ferry
; CHECK: ret double
define double @leaf(double %x) {
  %y = call double @sqrt(double %x)
  ret double %y
}

; CHECK-LABEL: @steps(
; CHECK: select {{.*}} @__ferry_target_kernel, ptr @__tgt_target_kernel
; CHECK: call void @__ferry_before_entering(ptr getelementptr (i8, ptr @other, i64 1))
; CHECK-NEXT: br
; CHECK: call void @__ferry_before_telling(
; CHECK-NOT: __ferry_before_telling
; CHECK: call void @__ferry_before_taskwait(
; CHECK: [[CALLER:%.*]] = call ptr @llvm.returnaddress(i32 0)
; CHECK-NEXT: call void @__ferry_before_entering(ptr [[CALLER]])
define void @steps(ptr %flag) {
  call i32 @__tgt_target_kernel()
  call void @other()
  store atomic i32 1, ptr %flag monotonic, align 4
  store volatile i32 2, ptr %flag
  call i32 @__kmpc_omp_taskwait()
  ret void
}

; CHECK-LABEL: @forwards() {
; CHECK-NEXT: call i32 @__tgt_target_kernel()
define void @forwards() {
  call i32 @__tgt_target_kernel()
  musttail call void @other()
  ret void
}

; CHECK-LABEL: @tasks(
; CHECK: @__ferry_new_task, ptr @__kmpc_omp_target_task_alloc
; CHECK: @__ferry_start_task, ptr @__kmpc_omp_task
; CHECK: call ptr @__kmpc_omp_target_task_alloc({{.*}} @does_more
; CHECK: call i32 @__kmpc_omp_task(
define void @tasks() {
  %first = call ptr @__kmpc_omp_target_task_alloc(ptr null, i32 0, i32 1, i64 40, i64 0, ptr @launches)
  call i32 @__kmpc_omp_task(ptr null, i32 0, ptr %first)
  %second = call ptr @__kmpc_omp_target_task_alloc(ptr null, i32 0, i32 1, i64 40, i64 0, ptr @does_more)
  call i32 @__kmpc_omp_task(ptr null, i32 0, ptr %second)
  ret void
}

; CHECK-LABEL: @launches() {
define internal void @launches() {
  call i32 @__tgt_target_kernel()
  ret void
}

define internal void @does_more() {
  call i32 @__tgt_target_kernel()
  call void @free()
  ret void
}

declare void @free()
declare double @sqrt(double)
declare void @other()
declare i32 @__tgt_target_kernel()
declare i32 @__kmpc_omp_taskwait()
declare ptr @__kmpc_omp_target_task_alloc(ptr, i32, i32, i64, i64, ptr)
declare i32 @__kmpc_omp_task(ptr, i32, ptr)
