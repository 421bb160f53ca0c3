; A static local joins a list that a destructor of the image goes through.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-static-destructors %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK: @llvm.global_dtors = {{.*}}@ferry.destroy.statics
; CHECK: atomicrmw xchg ptr @__ferry_latest_static
; CHECK-NOT: call {{.*}}@__cxa_atexit
define void @f(ptr %destructor, ptr %object) {
  call i32 @__cxa_atexit(ptr %destructor, ptr %object, ptr null)
  ret void
}

declare i32 @__cxa_atexit(ptr, ptr, ptr)
