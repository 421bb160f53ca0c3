; A strided item's base becomes its first element.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-strided-update %s | FileCheck %s

; CHECK: @types = private constant [1 x i64] [i64 52776558133250]
@types = private constant [1 x i64] [i64 17592186044418]
@name = private constant [15 x i8] c";m[i][1:3:2];;\00"
@names = private constant [1 x ptr] [ptr @name]

; CHECK: store ptr %first, ptr %bases
; CHECK-NEXT: store i64 1, ptr %axes
; CHECK-NEXT: store ptr %axes, ptr %starts
define void @f(ptr %m, ptr %first) {
  %bases = alloca [1 x ptr]
  %starts = alloca [1 x ptr]
  %axes = alloca [2 x { i64, i64, i64 }]
  %element = getelementptr i8, ptr %axes, i64 40
  store i64 8, ptr %element
  store ptr %m, ptr %bases
  store ptr %first, ptr %starts
  store ptr %axes, ptr %starts
  call void @__tgt_target_data_update_mapper(ptr null, i64 -1, i32 1, ptr %bases, ptr %starts, ptr null, ptr @types, ptr @names)
  ret void
}

declare void @__tgt_target_data_update_mapper(ptr, i64, i32, ptr, ptr, ptr, ptr, ptr)
