; Optimised code keeps only its lines, and a helper loses those of another function.
;
; REQUIRES: host
; RUN: %opt -passes=ferry-fortran-lines %s | FileCheck %s

target triple = "nvptx64-nvidia-cuda"

; CHECK: define void @helper() {
; CHECK-NEXT: ret void{{$}}
; CHECK: emissionKind: DebugDirectivesOnly
define void @kernel() !dbg !4 {
  ret void, !dbg !5
}

define void @helper() {
  ret void, !dbg !5
}

!llvm.ident = !{!0}
!0 = !{!"flang version 22"}
!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!3}
!1 = distinct !DICompileUnit(language: DW_LANG_Fortran95, file: !2, isOptimized: true, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.f90", directory: "")
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = distinct !DISubprogram(name: "kernel", file: !2, spFlags: DISPFlagDefinition, unit: !1)
!5 = !DILocation(line: 3, scope: !4)
