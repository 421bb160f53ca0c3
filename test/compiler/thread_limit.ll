; A Generic kernel's bound grows by the main thread's warp.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-thread-limit %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK: i8 1, i32 1, i32 64,
@k_kernel_environment = weak_odr protected constant { { i8, i8, i8, i32, i32, i32, i32, i32, i32 }, ptr, ptr } { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } { i8 0, i8 1, i8 1, i32 1, i32 32, i32 0, i32 0, i32 0, i32 0 }, ptr null, ptr null }

; CHECK: "nvvm.maxntid"="64"
define ptx_kernel void @k() "nvvm.maxntid"="32" {
  call i32 @__kmpc_target_init(ptr @k_kernel_environment, ptr null)
  ret void
}

declare i32 @__kmpc_target_init(ptr, ptr)
