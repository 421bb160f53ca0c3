//! The functions of `missing.cpp` and `plugin.cpp`.

use std::ffi::{c_char, c_void};

use llvm_sys::prelude::{LLVMBasicBlockRef, LLVMModuleRef, LLVMValueRef};

unsafe extern "C" {
    pub fn ferry_run_passes(host: *mut c_void, _: LLVMModuleRef, text: *const u8, length: usize);
    pub fn ferry_split_before(instruction: LLVMValueRef) -> LLVMBasicBlockRef;
    pub fn ferry_move_before(instruction: LLVMValueRef, other: LLVMValueRef);
    pub fn ferry_allow_preemption(global: LLVMValueRef);
    pub fn ferry_unfold_constant_users(global: LLVMValueRef);
    pub fn ferry_add_destructor(function: LLVMValueRef);
    pub fn ferry_inline(call: LLVMValueRef) -> bool;
    pub fn ferry_keep_in_memory(instruction: LLVMValueRef);
    pub fn ferry_drop_poison_flags(instruction: LLVMValueRef);
    pub fn ferry_allow_any_operands(instruction: LLVMValueRef);
    pub fn ferry_replace_incoming(
        phi: LLVMValueRef,
        old: LLVMBasicBlockRef,
        _: LLVMValueRef,
        new: LLVMBasicBlockRef,
    );
    pub fn ferry_drop_loop_hints(branch: LLVMValueRef, prefix: *const c_char);
    pub fn ferry_have_same_code(a: LLVMValueRef, b: LLVMValueRef) -> bool;
    pub fn ferry_base_and_offset(_: LLVMModuleRef, of: LLVMValueRef, _: *mut i64) -> LLVMValueRef;
    pub fn ferry_remove_dead_constant_users(constant: LLVMValueRef);
    pub fn ferry_set_pinned(_: LLVMModuleRef, _: *const LLVMValueRef, count: usize, pins: bool);
    pub fn ferry_rename_module_flag(_: LLVMModuleRef, from: *const c_char, to: *const c_char);
    pub fn ferry_link_needed(_: LLVMModuleRef, path: *const c_char) -> *mut c_char;
    pub fn ferry_copy_part(
        _: LLVMModuleRef,
        globals: *mut LLVMValueRef,
        count: usize,
        defined: usize,
    ) -> LLVMModuleRef;
    pub fn ferry_remove_note(_: LLVMModuleRef, name: *const c_char);
    pub fn ferry_linked_processor() -> *mut c_char;
    pub fn ferry_drop_debug_info(function: LLVMValueRef);
    pub fn ferry_keep_only_lines(_: LLVMModuleRef, is_for_all: bool);
    pub fn ferry_drop_unasked_lines(_: LLVMModuleRef);
    pub fn ferry_demangle(name: *const c_char) -> *mut c_char;
    pub fn ferry_make_debug_info_portable(_: LLVMModuleRef);
    pub fn ferry_remark(at: LLVMValueRef, is_done: bool, text: *const u8, length: usize);
    pub fn ferry_fail() -> !;
}
