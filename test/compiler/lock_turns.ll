; A section goes into a loop of turns, and a spin without one becomes a wait.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-lock-turns %s | FileCheck %s

target triple = "amdgcn-amd-amdhsa"

; CHECK: [[MINE:%.*]] = call i1 @__ferry_start_turn(ptr %lock)
; CHECK: call i1 @__ferry_end_turn(i1 [[MINE]])
; CHECK: call void @omp_set_lock(ptr %lock)
define i32 @section(ptr %lock, ptr %data) {
  call void @omp_set_lock(ptr %lock)
  %value = load i32, ptr %data
  call void @omp_unset_lock(ptr %lock)
  ret i32 %value
}

; CHECK: define void @spin
; CHECK-NOT: turn
; CHECK: call void @omp_set_lock(ptr %lock)
define void @spin(ptr %lock) {
  br label %again
again:
  %got = call i32 @omp_test_lock(ptr %lock)
  %failed = icmp eq i32 %got, 0
  br i1 %failed, label %again, label %done
done:
  ret void
}

declare void @omp_set_lock(ptr)
declare i32 @omp_test_lock(ptr)
declare void @omp_unset_lock(ptr)
