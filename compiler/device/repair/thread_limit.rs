//! Makes room for a Generic kernel's main thread, which has a warp to itself.
//!
//! ```text
//! #pragma omp target teams thread_limit(32)    at most 32 threads in the block  ->  64
//! ```
//!
//! It runs once LLVM has settled which kernels stay Generic.

use crate::ir::{Module, Value};
use crate::openmp::Gpu;
use crate::openmp::kernel::{self, Setting};

const MOST_THREADS: i64 = 1024;

pub fn run(module: Module) {
    for kernel in kernel::all(module).into_iter().filter(|it| it.is_generic()) {
        let (entry, limit) = (kernel.entry(), kernel.get(Setting::MaxThreads));
        if limit <= 0 {
            continue;
        }
        kernel.set_most_threads((limit + warp_size(entry)).min(MOST_THREADS));
    }
}

fn warp_size(kernel: Value) -> i64 {
    let processor = kernel.attribute("target-cpu").unwrap_or_default();
    let is_wide = Gpu::of(kernel.module()) == Some(Gpu::Amd) && processor.starts_with("gfx9");
    if is_wide { 64 } else { 32 }
}
