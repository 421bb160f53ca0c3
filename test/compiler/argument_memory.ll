; RUN: %opt -passes=ferry-argument-memory %s | FileCheck %s
; REQUIRES: host

target triple = "nvptx64-nvidia-cuda"

; CHECK: define internal void @own(ptr %p) [[OWN:#[0-9]+]]
define internal void @own(ptr %p) memory(argmem: write) {
  store i32 1, ptr %p
  ret void
}

; Others may call this one, so its parameter stays.
; CHECK: define void @for_all(ptr %p) [[FOR_ALL:#[0-9]+]]
define void @for_all(ptr %p) memory(argmem: write) {
  store i32 1, ptr %p
  ret void
}

; CHECK: [[OWN]] = { memory(write,
; CHECK: [[FOR_ALL]] = { memory(argmem: write) }
