; A dynamic loop becomes monotonic if it asks who ran its last iteration.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-stolen-chunks %s | FileCheck %s

; CHECK: @__kmpc_dispatch_init_4(ptr null, i32 0, i32 536870947)
define i32 @__omp_offloading_1_2_f_l7() {
  %flag = alloca i32
  call void @__kmpc_dispatch_init_4(ptr null, i32 0, i32 1073741859)
  br label %next
next:
  call i32 @__kmpc_dispatch_next_4(ptr null, i32 0, ptr %flag)
  %is.last = load i32, ptr %flag
  ret i32 %is.last
}

declare void @__kmpc_dispatch_init_4(ptr, i32, i32)
declare i32 @__kmpc_dispatch_next_4(ptr, i32, ptr)
