; What the AMD build needs and Rust cannot say: the scopes of fences, address spaces, and operands
; that must be constants. The build joins this to rustc's IR.

define void @ferry.fence.wavefront() convergent alwaysinline {
  fence syncscope("wavefront") acq_rel
  ret void
}

define void @ferry.fence.block() convergent alwaysinline {
  fence syncscope("workgroup") seq_cst
  ret void
}

define void @ferry.fence.device() convergent alwaysinline {
  fence syncscope("agent") seq_cst
  ret void
}

define void @ferry.fence.system() convergent alwaysinline {
  fence seq_cst
  ret void
}

define void @ferry.sleep() convergent alwaysinline {
  call void @llvm.amdgcn.s.sleep(i32 1)
  ret void
}

define void @ferry.opaque() convergent alwaysinline {
  call void asm sideeffect "", "~{memory}"()
  ret void
}

; `workgroup_size` of an `hsa_kernel_dispatch_packet_t`.
define i32 @ferry.threads.in.block(i32 %axis) alwaysinline {
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %sizes = getelementptr inbounds i8, ptr addrspace(4) %packet, i64 4
  %at = getelementptr inbounds i16, ptr addrspace(4) %sizes, i32 %axis
  %size = load i16, ptr addrspace(4) %at, align 2, !invariant.load !{}, !range !{i16 1, i16 1025}
  %wide = zext i16 %size to i32
  ret i32 %wide
}

; Its `grid_size`.
define i32 @ferry.threads.in.grid(i32 %axis) alwaysinline {
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %sizes = getelementptr inbounds i8, ptr addrspace(4) %packet, i64 12
  %at = getelementptr inbounds i32, ptr addrspace(4) %sizes, i32 %axis
  %size = load i32, ptr addrspace(4) %at, align 4, !invariant.load !{}, !range !{i32 1, i32 0}
  ret i32 %size
}

; What AMD's math library asks about the build. With these answers it keeps infinities, NaNs and
; subnormals, and uses the fused multiply-add that every GPU from gfx900 on has.
@__oclc_ISA_version = addrspace(4) constant i32 9000
@__oclc_correctly_rounded_sqrt32 = addrspace(4) constant i8 1
@__oclc_daz_opt = addrspace(4) constant i8 0
@__oclc_finite_only_opt = addrspace(4) constant i8 0
@__oclc_unsafe_math_opt = addrspace(4) constant i8 0
