//! Shows LLVM's OpenMP pass the body of each loop that flang hands to the runtime.
//!
//! ```text
//! __kmpc_for_static_loop(body, n)  ->  for (...) body(i)
//! ```
//!
//! It would miss a parallel region in there, and tell the runtime that the kernel has none nested.

use crate::ir::Module;
use crate::openmp::fortran::Loop;

pub fn run(module: Module) {
    let calls = Loop::all(module).into_iter().map(|it| it.call);
    calls.filter(|it| !it.called().is_declaration()).for_each(|it| it.inline());
}
