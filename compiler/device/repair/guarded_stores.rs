//! Keeps thread 0 from overwriting what the others have yet to read, in a sequential part that all run.
//!
//! ```text
//! old = a[row];                          old = a[row];
//!                                 ->     barrier;
//! if (thread == 0) a[row] = 0;           if (thread == 0) a[row] = 0;
//! barrier;                               barrier;
//! ```
//!
//! LLVM writes the left when it makes a Generic kernel SPMD. It later removes a barrier that orders nothing.

use crate::ir::{Block, Builder, Module, Value};
use crate::runtime::{SPMD_BARRIER, THREAD_NUMBER};

/// The call for the thread's number, if the block ends in a test of that.
pub fn question(from: Block) -> Option<Value> {
    let test = from.terminator().condition().filter(|it| it.is_instruction())?;
    test.operands().into_iter().find(|it| it.calls(THREAD_NUMBER) && it.block() == from)
}

pub fn repeat(b: &Builder, barrier: Value) {
    b.copy_of(barrier, |it| if it.is_instruction() { it.ty().zero() } else { it });
}

pub fn run(module: Module) {
    for barrier in module.calls_of(SPMD_BARRIER) {
        let is_first = barrier.block().first() == barrier;
        let guards = barrier.block().predecessors().into_iter().filter(|_| is_first);
        guards.filter_map(question).for_each(|it| repeat(&Builder::before(it), barrier));
    }
}
