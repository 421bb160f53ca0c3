//! Keeps libomp's threads from stealing chunks of a loop that has a `lastprivate` variable.
//!
//! ```text
//! #pragma omp for schedule(dynamic) lastprivate(x)    nonmonotonic  ->  monotonic
//! ```
//!
//! A thread that runs the last chunk and then steals an earlier one has lost the value.

use crate::ir::{Module, Value};
use crate::openmp::{self, locals, loops};

const KIND: usize = 2;
const MONOTONIC: i64 = 1 << 29;
const NONMONOTONIC: i64 = 1 << 30;

pub fn run(module: Module) {
    let is_read = |call: Value| {
        loops::last_iteration_flag(call).is_some_and(|it| !locals::loads_of(it).is_empty())
    };
    for start in module.calls_of_prefix("__kmpc_dispatch_init_") {
        // The next block asks for the first chunk.
        let mut next =
            start.block().successors().into_iter().flat_map(|block| block.instructions());
        if let Some(kind) = start.operand(KIND).as_integer()
            && openmp::is_offloaded(start.function())
            && next.any(is_read)
        {
            start.set_operand(KIND, module.i32(kind & !NONMONOTONIC | MONOTONIC));
        }
    }
}
