//! Lets a link without `-g` take files that were compiled with `-O0 -g`, as a Makefile's does.
//!
//! ```text
//! .target sm_90, debug  ->  .target sm_90, with the lines only
//! ```
//!
//! Such a link has `ptxas` optimise, which refuses code that is for a debugger.

use crate::ir::{Module, Units};
use crate::openmp::Gpu;

pub fn run(module: Module) {
    let can_keep_it = std::env::args_os().any(|it| it == "-g" || it == "--lto-emit-llvm");
    if Gpu::of(module) == Some(Gpu::Nvidia) && !can_keep_it {
        module.keep_only_lines(Units::All);
    }
}
