; The records that no code reads become rows of one table.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-kernel-table %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK-NOT: _environment
; CHECK: @__ferry_kernels = weak_odr protected constant [74 x i8] c"\01
@k_kernel_environment = weak_odr protected constant { { i8, i8, i8, i32, i32, i32, i32, i32, i32 }, ptr, ptr } { { i8, i8, i8, i32, i32, i32, i32, i32, i32 } { i8 0, i8 1, i8 2, i32 1, i32 32, i32 0, i32 0, i32 0, i32 0 }, ptr null, ptr null }
@k_dynamic_environment = weak_odr protected global i16 0

define ptx_kernel void @k() {
  ret void
}
