; Three bytes pass as two and then one, and nothing is written beyond them.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-reduction-words %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK: %own = alloca [3 x i8], align 8
define void @f() {
  %own = alloca [3 x i8], align 1
  %list = alloca ptr
  store ptr %own, ptr %list
  call i32 @__kmpc_nvptx_parallel_reduce_nowait_v2(ptr null, i64 3, ptr %list, ptr @shuffle, ptr @gather)
  ret void
}

; CHECK: [[BYTE:%.*]] = trunc i32 %got to i8
; CHECK-NEXT: store i8 [[BYTE]], ptr %other
define internal void @shuffle(ptr %list, i8 %byte) {
  %other = alloca [3 x i8]
  %others = alloca ptr
  %wide = sext i8 %byte to i32
  %got = call i32 @__kmpc_shuffle_int32(i32 %wide)
  store i32 %got, ptr %other
  store ptr %other, ptr %others
  call void @reduction_func(ptr %list, ptr %others)
  ret void
}

; CHECK: [[LAST:%.*]] = getelementptr i8, ptr %item, i64 2
; CHECK-NEXT: load i8, ptr [[LAST]]
define internal void @gather(ptr %list) {
  %item = load ptr, ptr %list
  %pair = load i16, ptr %item
  %byte = load i8, ptr %item
  ret void
}

declare void @reduction_func(ptr, ptr)
declare i32 @__kmpc_shuffle_int32(i32)
declare i32 @__kmpc_nvptx_parallel_reduce_nowait_v2(ptr, i64, ptr, ptr, ptr)
