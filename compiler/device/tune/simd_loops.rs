//! Lets LLVM treat a `simd` loop as any other.
//!
//! ```text
//! #pragma omp simd        a loop that must be vectorised  ->  a loop
//! ```
//!
//! A GPU's thread has no vectors. LLVM would hold back from unrolling the loop, so that its arrays stay
//! on the stack, and then warn that it could not vectorise it.

use crate::ir::{Block, Module, Value};

pub fn run(module: Module) {
    let blocks = module.defined_functions().into_iter().flat_map(Value::blocks);
    blocks.map(Block::terminator).for_each(|it| it.drop_loop_hints(c"llvm.loop.vectorize."));
}
