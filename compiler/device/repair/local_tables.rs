//! Lets LLVM replace a local array that never changes by its initial value.
//!
//! ```text
//! int squares[] = {0, 1, 4};     p = cast &squares[i] to the stack's space
//! x = squares[i];                x = load p                               -> x = load &squares[i]
//! ```
//!
//! LLVM's OpenMP pass adds such casts for NVIDIA's GPUs. When `instcombine` then puts the constant
//! in the array's place, the cast stays, and the kernel reads global memory as its stack. So this
//! runs between the two. The back end finds the stack's accesses again by itself.

use crate::ir::{Module, Opcode, Value};
use crate::openmp::{Gpu, STACK_SPACE};

pub fn run(module: Module) {
    for function in module.defined_functions() {
        run_on(function);
    }
}

pub fn run_on(function: Value) -> bool {
    if Gpu::of(function.module()) != Some(Gpu::Nvidia) {
        return false;
    }
    let mut has_changed = false;
    for access in function.instructions() {
        let is_cast_to_stack = |pointer: &Value| {
            pointer.is(Opcode::LLVMAddrSpaceCast) && pointer.ty().address_space() == STACK_SPACE
        };
        let Some(cast) = access.accessed_pointer().filter(is_cast_to_stack) else { continue };
        access.set_operand(access.is(Opcode::LLVMStore).into(), cast.operand(0));
        if cast.is_instruction() && cast.users().is_empty() {
            cast.erase();
        }
        has_changed = true;
    }
    has_changed
}
