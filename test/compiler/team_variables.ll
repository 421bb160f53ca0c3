; A kernel whose region writes a local becomes Generic, and shares the local.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-team-variables %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK: { i8 1, i8 1, i8 1, i32 1,
@k_kernel_environment = weak_odr protected constant { { i8, i8, i8, i32, i32, i32, i32, i32, i32 }, ptr, ptr } { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } { i8 0, i8 1, i8 2, i32 1, i32 32, i32 0, i32 0, i32 0, i32 0 }, ptr null, ptr null }

; CHECK: user:
; CHECK-NEXT: [[X:%.*]] = call align 16 ptr @__kmpc_alloc_shared(i64 4)
; CHECK-NEXT: store i32 0, ptr [[X]]
; CHECK: ptr @body, ptr @body_wrapper,
; CHECK-NEXT: call void @__kmpc_free_shared(ptr [[X]], i64 4)
define ptx_kernel void @k() {
  %x = alloca i32
  %captures = alloca [1 x ptr]
  store i32 0, ptr %x
  %role = call i32 @__kmpc_target_init(ptr @k_kernel_environment, ptr null)
  %runs = icmp eq i32 %role, -1
  br i1 %runs, label %user, label %done
user:
  store ptr %x, ptr %captures
  call void @__kmpc_parallel_60(ptr null, i32 0, i32 1, i32 -1, i32 -1, ptr @body, ptr null, ptr %captures, i64 1, i32 0)
  call void @__kmpc_target_deinit()
  ret void
done:
  ret void
}

define internal void @body(ptr %thread, ptr %bound, ptr %x) {
  atomicrmw add ptr %x, i32 1 monotonic
  ret void
}

declare void @__kmpc_target_deinit()
declare i32 @__kmpc_target_init(ptr, ptr)
declare void @__kmpc_parallel_60(ptr, i32, i32, i32, i32, ptr, ptr, ptr, i64, i32)
