; A scan's buffer gets the variable's value before its first element, and one upward round.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-scan %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK: [[OWN:%.*]] = call align 16 ptr @__kmpc_alloc_shared(
; CHECK: call void @llvm.memcpy{{.*}}(ptr align 1 [[OWN]], ptr align 1 %sum, i64 4,
; CHECK: call void @__kmpc_copyprivate(
; CHECK-NOT: call {{.*}}@llvm.log2
; CHECK: %index = phi i64 [ 0, %round ]
; CHECK: sub i64 %index, 1
; CHECK: br i1 false, label %round, label %done
; CHECK: call void @__kmpc_barrier(
; CHECK: call void @__kmpc_free_shared(ptr [[OWN]],
define void @f(ptr %sum, i64 %count) {
start:
  %buffer = alloca i32, i64 %count
  %real = uitofp i64 %count to double
  %logarithm = call double @llvm.log2.f64(double %real)
  %rounds = call double @llvm.ceil.f64(double %logarithm)
  br label %round
round:
  %number = phi i32 [ 0, %start ], [ 1, %again ]
  %distance = phi i64 [ 1, %start ], [ 2, %again ]
  br i1 poison, label %add, label %again
add:
  %index = phi i64 [ %count, %round ], [ %lower, %add ]
  %element = getelementptr inbounds nuw i32, ptr %buffer, i64 %index
  %earlier = sub nuw i64 %index, %distance
  %other = getelementptr inbounds nuw i32, ptr %buffer, i64 %earlier
  %lower = sub nuw i64 %index, 1
  br i1 poison, label %add, label %again
again:
  br i1 poison, label %round, label %done
done:
  %last = sub nsw i64 %count, 1
  %at = getelementptr inbounds nuw i32, ptr %buffer, i64 %last
  %total = load i32, ptr %at
  store i32 %total, ptr %sum
  ret void
}
