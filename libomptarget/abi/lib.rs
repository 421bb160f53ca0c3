//! The exported C functions. Each decodes its arguments, calls inward, and encodes the result.
//!
//! - Every `#[no_mangle]` function here is exported under the version `VERS1.0`.
//! - Their contract is the compiler's, or the OpenMP specification's: pointers are null or valid
//!   for what the other arguments say. That is what each `unsafe` block here relies on.
//! - A construct that fails stops the program, because the host's data may be stale. A routine
//!   that fails says why and returns its failure value.
//! - No panic unwinds out: the hook that [`the_runtime`] sets stops the program first.

mod ahead;
mod atomics;
mod callers;
mod compiler_of;
mod component;
mod constructs;
mod device_info;
mod heap;
mod host_kernels;
mod interop;
mod items;
mod memory;
mod pause;
mod queries;
mod rect;
mod registration;
mod replay;
mod routine;
mod shaped;
mod strided;
mod tasks;
mod the_runtime;
mod unsupported;
