//! Aligns a reduction's private copies for the words in which threads pass them.
//!
//! ```text
//! reduction(+: z)    z = alloca {float, float}, align 4  ->  align 8
//!                    shuffle(load i64 z, align 8)
//! ```

use crate::ir::{Module, Opcode, Value};
use crate::openmp::region::{REDUCE_TEAMS, REDUCE_THREADS, Reduction};

const WORD_BYTES: u32 = 8;

pub fn run(module: Module) {
    let calls = [REDUCE_THREADS, REDUCE_TEAMS].map(|name| module.calls_of(name)).concat();
    for reduction in calls.into_iter().filter_map(Reduction::of) {
        // Another lane's values arrive in the locals of the function that shuffles.
        let locals = [reduction.copies(), reduction.shuffle.instructions()].concat();
        locals.into_iter().filter(|it| it.is(Opcode::LLVMAlloca)).for_each(align);
    }
}

fn align(local: Value) {
    local.set_alignment(local.alignment().max(WORD_BYTES));
}
