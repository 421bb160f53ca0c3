//! Repairs the debug information that flang gives a GPU's code, which stops the link as it comes.
//!
//! A reduction's helpers have lines of another function, which is invalid once they are inlined.
//! And with optimised code, `ptxas` takes only line numbers.

use crate::ir::{Module, Units, Value};
use crate::openmp::{self, Gpu, kernel};

pub fn run(module: Module) {
    if !openmp::is_fortran(module) {
        return;
    }
    for function in module.defined_functions().into_iter().filter(|it| !it.has_debug_info()) {
        function.drop_debug_info();
    }
    // LLVM gives its line to the calls of the regions, which would be invalid without.
    module.calls_of(kernel::START).into_iter().for_each(Value::give_line);
    if Gpu::of(module) == Some(Gpu::Nvidia) {
        module.keep_only_lines(Units::Optimised);
    }
}
