; A device number that is not a constant may be -1, which is the host.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-initial-device %s | FileCheck %s

; CHECK: icmp eq i64 %device, -1
; CHECK: call i32 @omp_get_initial_device()
; CHECK: [[NUMBER:%.*]] = phi i64 [ %device,
; CHECK: @__tgt_target_kernel(ptr null, i64 [[NUMBER]])
; CHECK-NEXT: @__tgt_target_kernel(ptr null, i64 -1)
define void @f(i64 %device) {
  call void @__tgt_target_kernel(ptr null, i64 %device)
  call void @__tgt_target_kernel(ptr null, i64 -1)
  ret void
}

declare void @__tgt_target_kernel(ptr, i64)
