; Two neighbours share the product of their subscript, and a narrow sum that may wrap is left alone.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-subscripts %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK-LABEL: @exact(
; CHECK-NOT: add nsw i32
; CHECK: [[ABOVE:%[0-9]+]] = getelementptr i8, ptr {{%[0-9]+}}, i64 [[SHARED:%[0-9]+]]
; CHECK-NEXT: load float, ptr [[ABOVE]]
; CHECK: [[HERE:%[0-9]+]] = getelementptr i8, ptr {{%.+}}, i64 [[SHARED]]
; CHECK-NEXT: store float %value, ptr [[HERE]]
define ptx_kernel void @exact(ptr %a, i64 %n) "ferry-wide-subscripts" {
  %j = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %next = add nsw i32 %j, 1
  %wide_next = sext i32 %next to i64
  %row_above = mul i64 %wide_next, %n
  %above = getelementptr float, ptr %a, i64 %row_above
  %value = load float, ptr %above
  %wide = sext i32 %j to i64
  %row = mul i64 %wide, %n
  %here = getelementptr float, ptr %a, i64 %row
  store float %value, ptr %here
  ret void
}

; CHECK-LABEL: @may_wrap(
; CHECK: %next = add i32 %j, 1
define ptx_kernel void @may_wrap(ptr %a, i64 %n) "ferry-wide-subscripts" {
  %j = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %next = add i32 %j, 1
  %wide = sext i32 %next to i64
  %row = mul i64 %wide, %n
  %here = getelementptr float, ptr %a, i64 %row
  store float 0.0, ptr %here
  ret void
}
