; A table that is only read is not copied, and is not read as the stack.
;
; REQUIRES: host
; RUN: %opt -passes='ferry-local-tables,function(instcombine)' %s | FileCheck %s --implicit-check-not=addrspace

target triple = "nvptx64-nvidia-cuda"

@squares = private constant [4 x i32] [i32 0, i32 1, i32 4, i32 9]

; CHECK: define
; CHECK-NEXT: getelementptr {{.*}}ptr @squares
define i32 @f(i64 %index) {
  %table = alloca [4 x i32]
  call void @llvm.memcpy(ptr %table, ptr @squares, i64 16, i1 false)
  %element = getelementptr i32, ptr %table, i64 %index
  %on.stack = addrspacecast ptr %element to ptr addrspace(5)
  %square = load i32, ptr addrspace(5) %on.stack
  ret i32 %square
}
