; A variable folds in a kernel that gives it one value, whatever another kernel does.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-team-state %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

@__ferry_STATE = internal addrspace(3) global i32 undef

; CHECK: define ptx_kernel void @steady
; CHECK-NEXT: call void @barrier()
; CHECK-NEXT: store i32 0, ptr %out
define ptx_kernel void @steady(ptr %out) {
  store i32 0, ptr addrspace(3) @__ferry_STATE
  call void @barrier()
  %state = load i32, ptr addrspace(3) @__ferry_STATE
  %inherited = and i32 %state, 7
  store i32 %inherited, ptr addrspace(3) @__ferry_STATE
  store i32 %state, ptr %out
  ret void
}

; CHECK: define ptx_kernel void @changing
; CHECK: store i32 %value, ptr addrspace(3) @__ferry_STATE
; CHECK: load i32, ptr addrspace(3) @__ferry_STATE
define ptx_kernel void @changing(ptr %out, i32 %value) {
  store i32 0, ptr addrspace(3) @__ferry_STATE
  call void @barrier()
  store i32 %value, ptr addrspace(3) @__ferry_STATE
  call void @barrier()
  %state = load i32, ptr addrspace(3) @__ferry_STATE
  store i32 %state, ptr %out
  ret void
}

declare void @barrier()
