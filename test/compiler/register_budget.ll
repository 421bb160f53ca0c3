; Only a loop with much more arithmetic than loads may have more registers.
;
; REQUIRES: host
; RUN: %opt -passes='function(loop-unroll<O2>,simplifycfg),ferry-register-budget' %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK: define ptx_kernel void @computes(ptr %data, i32 %n) #0 {
define ptx_kernel void @computes(ptr %data, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = phi float [ 1.0, %entry ], [ %y, %loop ]
  %factor = sitofp i32 %i to float
  %y = fmul float %x, %factor
  %next = add i32 %i, 1
  %is_done = icmp eq i32 %next, %n
  br i1 %is_done, label %end, label %loop, !llvm.loop !0
end:
  store float %y, ptr %data
  ret void
}

; CHECK: define ptx_kernel void @loads(ptr %data, i32 %n) {
define ptx_kernel void @loads(ptr %data, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = phi float [ 1.0, %entry ], [ %y, %loop ]
  %factor = load volatile float, ptr %data
  %y = fmul float %x, %factor
  %next = add i32 %i, 1
  %is_done = icmp eq i32 %next, %n
  br i1 %is_done, label %end, label %loop, !llvm.loop !0
end:
  store float %y, ptr %data
  ret void
}

; CHECK: attributes #0 = { "nvvm.minctasm"="1" }

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.count", i32 32}
