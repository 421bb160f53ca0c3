//! Keeps a CPU's team of one thread from skipping iterations under `schedule(static, 1)`.
//!
//! ```text
//! #pragma omp target teams distribute parallel for schedule(static, 1)
//!
//! static_init(&first, &stride)                       static_init(&first, &stride)
//! for (i = first; i <= end; i += stride)      ->     stride = omp_get_num_threads()
//! ```
//!
//! clang takes each chunk for one iteration, but libomp gives a lone thread all of them as one chunk.

use crate::ir::{Builder, Module, Opcode, Value};
use crate::openmp;

const KIND: usize = 2;
const FIRST: usize = 4;
const STRIDE: usize = 6;
const CHUNK: usize = 8;

const STATIC_CHUNKED: i64 = 33;
const WITHOUT_MODIFIERS: i64 = 0xffff;

pub fn run(module: Module) {
    for start in module.calls_of_prefix("__kmpc_for_static_init_") {
        let kind = start.operand(KIND).as_integer().map(|it| it & WITHOUT_MODIFIERS);
        if (kind, start.operand(CHUNK).as_integer()) == (Some(STATIC_CHUNKED), Some(1))
            && openmp::is_offloaded(start.function())
            && !openmp::is_fortran(module)
            && !goes_by_chunks(start)
        {
            let (b, bits) = (Builder::after(start), start.operand(CHUNK).ty().integer_bits());
            let threads = b.call_named("omp_get_num_threads", b.int(32), &[]);
            b.store(b.resize(threads, bits.unwrap_or(32)), start.operand(STRIDE));
        }
    }
}

/// Such a loop moves its bounds on by the stride.
fn goes_by_chunks(start: Value) -> bool {
    let is_sum = |it: Value| it.is(Opcode::LLVMStore) && it.operand(0).is(Opcode::LLVMAdd);
    start.operand(FIRST).users().into_iter().any(is_sum)
}
