//! Tells a pointer to a thread's own variable from others.

use crate::ir::{Opcode, Set, Value};
use crate::openmp::STACK_SPACE;

/// Whether it may lead to the stack, and whether it may lead elsewhere.
pub fn of(pointer: Value) -> (bool, bool) {
    follow(pointer, &mut Set::default())
}

fn follow(pointer: Value, seen: &mut Set<Value>) -> (bool, bool) {
    let sources = match pointer.opcode() {
        _ if !seen.insert(pointer) => Vec::new(),
        _ if pointer.ty().address_space() == STACK_SPACE => return (true, false),
        _ if pointer.ty().address_space() != 0 || pointer.is_constant() => return (false, true),
        Some(Opcode::LLVMAlloca) => return (true, false),
        Some(Opcode::LLVMGetElementPtr | Opcode::LLVMAddrSpaceCast) => vec![pointer.operand(0)],
        Some(Opcode::LLVMPHI) => pointer.operands(),
        Some(Opcode::LLVMSelect) => pointer.operands().split_off(1),
        _ => return (!(pointer.is_parameter() && pointer.function().is_kernel()), true),
    };
    let each = sources.into_iter().map(|source| follow(source, seen));
    each.fold((false, false), |all, one| (all.0 | one.0, all.1 | one.1))
}
