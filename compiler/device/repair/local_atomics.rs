//! Lets an atomic act on a thread's own variable, which NVIDIA's GPUs cannot do.
//!
//! ```text
//! #pragma omp atomic      atomicrmw add p, 1  ->  if (is_on_stack(p)) store (load p) + 1, p
//! *p += 1;                                        else atomicrmw add p, 1
//! ```
//!
//! No other thread can reach the stack, so plain accesses do. It runs last, when inlining has
//! shown where most pointers lead, and those need no test.

use super::whereabouts;
use crate::ir::relation::{AT_LEAST, EQUAL, LESS, UNEQUAL};
use crate::ir::{AtomicOperation as Operation, Builder, Module, Opcode, Value};
use crate::openmp::Gpu;
use crate::refusal::{Refusal, Result};

pub fn run(module: Module) -> Result {
    if Gpu::of(module) != Some(Gpu::Nvidia) {
        return Ok(());
    }
    let atomics =
        module.instructions().filter(|it| it.accessed_pointer().is_some() && it.is_atomic());
    atomics.into_iter().try_for_each(repair)
}

fn repair(atomic: Value) -> Result {
    let pointer = atomic.accessed_pointer().expect("`run` has checked it");
    match whereabouts::of(pointer) {
        (false, _) => {}
        (true, false) => atomic.replace_with(plainly(&Builder::before(atomic), atomic, pointer)?),
        // Through a pointer that can lead anywhere, these work as they are.
        (true, true) if !atomic.is_atomic_update() => {}
        (true, true) => {
            let b = Builder::before(atomic);
            let is_own = b.intrinsic("nvvm.isspacep.local", &[], &[pointer]);
            let (start, shared) = (atomic.block(), atomic.split_before());
            let rest = atomic.next().expect("an atomic ends no block").split_before();
            let own = start.terminator().split_before();
            own.set_successor(0, rest);
            start.terminator().erase();
            Builder::at_end(start).branch(is_own, own, shared);
            let plain = plainly(&Builder::before(own.terminator()), atomic, pointer)?;
            let result = Builder::before(rest.first()).phi(atomic.ty(), &[]);
            atomic.replace_uses(result);
            result.add_incoming(plain, own);
            result.add_incoming(atomic, shared);
        }
    }
    Ok(())
}

/// Writes what the atomic does without being one.
fn plainly(b: &Builder, atomic: Value, pointer: Value) -> Result<Value> {
    if atomic.is(Opcode::LLVMStore) {
        return Ok(b.store(atomic.operand(0), pointer));
    }
    let old = b.load(atomic.accessed_type(), pointer);
    if atomic.is(Opcode::LLVMAtomicCmpXchg) {
        let is_expected = b.compare(old, EQUAL, atomic.operand(1));
        b.store(b.select(is_expected, atomic.operand(2), old), pointer);
        return Ok(b.compose(atomic.ty(), &[old, is_expected]));
    }
    if atomic.is(Opcode::LLVMAtomicRMW) {
        let new = apply(b, atomic.atomic_operation(), old, atomic.operand(1));
        let unknown =
            || Refusal::at(atomic, "this kind of atomic cannot act on a private variable");
        b.store(new.ok_or_else(unknown)?, pointer);
    }
    Ok(old)
}

pub fn apply(b: &Builder, operation: Operation, old: Value, x: Value) -> Option<Value> {
    let named = |name| b.math(name, &[old, x]);
    Some(match operation {
        Operation::LLVMAtomicRMWBinOpXchg => x,
        Operation::LLVMAtomicRMWBinOpAdd => b.add(old, x),
        Operation::LLVMAtomicRMWBinOpSub => b.sub(old, x),
        Operation::LLVMAtomicRMWBinOpAnd => b.and(old, x),
        Operation::LLVMAtomicRMWBinOpNand => b.xor(b.and(old, x), -1),
        Operation::LLVMAtomicRMWBinOpOr => b.or(old, x),
        Operation::LLVMAtomicRMWBinOpXor => b.xor(old, x),
        Operation::LLVMAtomicRMWBinOpMax => named("smax"),
        Operation::LLVMAtomicRMWBinOpMin => named("smin"),
        Operation::LLVMAtomicRMWBinOpUMax => named("umax"),
        Operation::LLVMAtomicRMWBinOpUMin => named("umin"),
        Operation::LLVMAtomicRMWBinOpFAdd => b.float_add(old, x),
        Operation::LLVMAtomicRMWBinOpFSub => b.float_sub(old, x),
        Operation::LLVMAtomicRMWBinOpFMax => named("maxnum"),
        Operation::LLVMAtomicRMWBinOpFMin => named("minnum"),
        Operation::LLVMAtomicRMWBinOpUIncWrap => {
            b.select(b.compare(old, LESS, x), b.add(old, 1), 0)
        }
        Operation::LLVMAtomicRMWBinOpUDecWrap => {
            let is_within = b.and(b.compare(old, UNEQUAL, 0), b.compare(x, AT_LEAST, old));
            b.select(is_within, b.sub(old, 1), x)
        }
        _ => return None,
    })
}
