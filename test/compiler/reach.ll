; RUN: %opt -passes=ferry-reach %s | FileCheck %s
; REQUIRES: host

target triple = "nvptx64-nvidia-cuda"

; The version, and two rows by their keys: 5 for `direct`, and all ones for `follows`.
; CHECK: @__ferry_reach = {{.*}} c"\01\00\00\00\00\00\00\00\00\00\00\00\00\00\00\009\EC\AE\C7\E9D\D3\0F\FF\FF\FF\FF\FF\FF\FF\FF\FC\A3\FDpE\D3\F2\1E\05\00\00\00\00\00\00\00\01\00"

define ptx_kernel void @direct(ptr %runtime, ptr %a, i64 %n, i64 %b) {
  %pointer = inttoptr i64 %b to ptr
  %value = load i64, ptr %pointer
  %cell = getelementptr i64, ptr %a, i64 %value
  call void @set(ptr %cell)
  %is_wrong = icmp eq i64 %n, 0
  br i1 %is_wrong, label %stop, label %end
stop:
  call i32 @vprintf()
  unreachable
end:
  ret void
}

define internal void @set(ptr %cell) {
  atomicrmw add ptr %cell, i64 1 monotonic
  ret void
}

define ptx_kernel void @follows(ptr %runtime, ptr %rows) {
  %row = load ptr, ptr %rows
  call void @set(ptr %row)
  ret void
}

define ptx_kernel void @waits(ptr %runtime, ptr %flag) {
  br label %look
look:
  %seen = load atomic i32, ptr %flag monotonic, align 4
  %is_set = icmp ne i32 %seen, 0
  br i1 %is_set, label %end, label %look
end:
  ret void
}

define ptx_kernel void @prints(ptr %runtime) {
  call i32 @vprintf()
  ret void
}

declare i32 @vprintf()
