//! Shows the optimiser that a chunk of one iteration needs no loop.
//!
//! ```text
//! #pragma omp for        on a GPU, schedule(static, 1)
//!
//! while (first <= (last = min(last, n - 1))) {
//!                                            ->  last = first
//!   for (i = first; i <= last; i++) ...
//!   first += stride, last += stride
//! }
//! ```
//!
//! Once `loop_counters` has bounded the two steps, LLVM no longer finds that they keep together.
//! It would unroll the inner loop, at twice the registers.

use crate::ir::{Builder, Module, Opcode, Value};
use crate::openmp::locals;
use crate::openmp::loops::{self, Argument};

pub fn run(module: Module) {
    for start in loops::static_starts(module).into_iter().filter(|it| loops::has_single_chunks(*it))
    {
        let [first, last] = [Argument::First, Argument::Last].map(|it| start.operand(it as usize));
        for load in locals::loads_of(first).into_iter().filter(|it| starts_chunk(*it, last)) {
            let body = load.block().successors()[0];
            Builder::before(body.first_after_phis()).store(load, last);
        }
    }
}

/// Its block cuts `last` to the loop's end, and then enters the chunk if that has an iteration.
fn starts_chunk(load: Value, last: Value) -> bool {
    let block = load.block();
    let cuts = |it: &Value| {
        it.is(Opcode::LLVMStore) && it.operand(1) == last && it.operand(0).is(Opcode::LLVMPHI)
    };
    block.instructions().iter().any(cuts)
        && block.terminator().condition().is_some()
        && block.successors()[0].predecessors() == [block]
}
