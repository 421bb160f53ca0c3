; A table that the host's code defines gets an offload entry.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-virtual-tables %s | FileCheck %s --implicit-check-not=table_ZTV5Other

; CHECK: [[NAME:@.*]] = private constant {{.*}}"__ferry_table_ZTV5Shape\00"
; CHECK: i32 32, ptr @_ZTV5Shape, ptr [[NAME]], i64 24, {{.*}} section "llvm_offload_entries"
@_ZTV5Shape = constant [3 x ptr] zeroinitializer
@_ZTV5Other = external constant [3 x ptr]
