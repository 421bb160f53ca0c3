//! Keeps a static schedule's step from overflowing the loop's counter.
//!
//! ```text
//! #pragma omp for schedule(static, 1 << 28)
//!
//! first += stride  ->  first = min(first, MAX - stride) + stride
//! ```
//!
//! A count of iterations fits the counter, so `MAX` is past the last of them and ends the loop.

use crate::ir::{Builder, Module, Opcode, Value};
use crate::openmp::loops::{self, Argument};
use crate::openmp::{self, locals};

pub fn run(module: Module) {
    let starts = loops::static_starts(module);
    for start in starts.into_iter().filter(|it| openmp::is_offloaded(it.function())) {
        let is_signed = !start.called().name().ends_with('u');
        for stride in locals::loads_of(start.operand(Argument::Stride as usize)) {
            let is_step = |it: &Value| it.is(Opcode::LLVMAdd) && it.operand(1) == stride;
            stride.users().into_iter().filter(is_step).for_each(|step| bound(step, is_signed));
        }
    }
}

fn bound(step: Value, is_signed: bool) {
    let (b, counter, stride) = (Builder::before(step), step.operand(0), step.operand(1));
    let most = b.shr(counter.ty().all_ones(), i64::from(is_signed));
    let least = if is_signed { "smin" } else { "umin" };
    step.set_operand(0, b.math(least, &[counter, b.sub(most, stride)]));
}
