//! Gives the device runtime every atomic of more than 8 bytes.
//!
//! ```text
//! __atomic_fetch_add(p, 1)    atomicrmw add p, i128 1  ->  do new = old + 1;
//!                                                          while (!__atomic_compare_exchange(16, p, &old, &new))
//! ```
//!
//! clang calls the runtime for most. For the rest some GPUs have no instruction, and others have one
//! that would not respect the runtime's locks.

use super::local_atomics::apply;
use crate::ir::{Builder, Module, Opcode, Value};
use crate::openmp::call_runtime;
use crate::refusal::{Refusal, Result};
use crate::runtime::{ATOMIC_COMPARE_EXCHANGE, ATOMIC_LOAD};

pub fn run(module: Module) -> Result {
    let is_wide = |it: &Value| {
        it.accessed_pointer().is_some() && it.is_atomic() && module.size_of(it.accessed_type()) > 8
    };
    Vec::from_iter(module.instructions().filter(is_wide)).into_iter().try_for_each(repair)
}

fn repair(atomic: Value) -> Result {
    let (b, ty) = (Builder::before(atomic), atomic.accessed_type());
    let object =
        b.cast_pointer(atomic.accessed_pointer().expect("`run` has checked it"), b.pointer());
    let (bytes, in_sequence, old) = (b.i64(b.size_of(ty) as i64), b.i32(5), b.local(ty));
    let exchange = |b: &Builder, new: Value| {
        let arguments = [bytes, object, old, b.local_with(new), in_sequence, in_sequence];
        call_runtime(b, ATOMIC_COMPARE_EXCHANGE, b.int(1), &arguments)
    };
    if atomic.is(Opcode::LLVMAtomicCmpXchg) {
        b.store(atomic.operand(1), old);
        let is_done = exchange(&b, atomic.operand(2));
        atomic.replace_with(b.compose(atomic.ty(), &[b.load(ty, old), is_done]));
        return Ok(());
    }
    call_runtime(&b, ATOMIC_LOAD, b.void(), &[bytes, object, old, in_sequence]);
    if atomic.is(Opcode::LLVMLoad) {
        atomic.replace_with(b.load(ty, old));
        return Ok(());
    }
    let (attempt, done) = (atomic.split_before(), atomic.split_before());
    let (jump, b) = (attempt.terminator(), Builder::before(attempt.terminator()));
    let seen = b.load(ty, old);
    let new = match atomic.is(Opcode::LLVMStore) {
        true => Some(atomic.operand(0)),
        false => apply(&b, atomic.atomic_operation(), seen, atomic.operand(1)),
    };
    let new =
        new.ok_or_else(|| Refusal::at(atomic, "this kind of atomic can have only 8 bytes"))?;
    b.branch(exchange(&b, new), done, attempt);
    jump.erase();
    if atomic.is(Opcode::LLVMStore) {
        atomic.erase()
    } else {
        atomic.replace_with(seen)
    }
    Ok(())
}
