; A lock gets a name that PTX allows, and no other variable changes.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-fortran-locks -S %s | FileCheck %s

; CHECK: @"_gomp_critical_user_$var" = common global
; CHECK: @"_gomp_critical_user_sum$var" = common global
; CHECK: @other.var = global
@.gomp_critical_user_.var = common global [8 x i32] zeroinitializer
@.gomp_critical_user_sum.var = common global [8 x i32] zeroinitializer
@other.var = global i32 0
