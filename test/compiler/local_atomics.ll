; An atomic is plain on the stack, tested where that is unknown, and else as it was.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-local-atomics %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK: load i32, ptr %own
; CHECK-NEXT: call i32 @llvm.smax.i32(
; CHECK-NEXT: store i32 {{.*}}, ptr %own
; CHECK-NEXT: atomicrmw add ptr %mapped
; CHECK: call i1 @llvm.nvvm.isspacep.local(ptr %unknown)
; CHECK: store i32 {{.*}}, ptr %unknown
; CHECK: cmpxchg ptr %unknown
define ptx_kernel void @k(ptr %mapped) {
  %own = alloca i32
  atomicrmw max ptr %own, i32 1 monotonic
  atomicrmw add ptr %mapped, i32 1 monotonic
  %unknown = load ptr, ptr %mapped
  cmpxchg ptr %unknown, i32 0, i32 1 monotonic monotonic
  ret void
}
