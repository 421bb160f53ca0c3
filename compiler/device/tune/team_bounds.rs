//! Lets the host runtime give larger teams to the kernels that gain by them.
//!
//! ```text
//! #pragma omp target teams distribute      at most 128 threads  ->  256
//! ```
//!
//! Those are the ones with a team for each iteration, and those whose teams each leave a partial result.
//! A program that asks for thread numbers may have sized an array for clang's bound, and keeps it.

use crate::device::calls::Roots;
use crate::ir::{Module, Set, Value};
use crate::openmp::Gpu;
use crate::openmp::kernel::Setting::{MaxThreads, ReductionRecordBytes};
use crate::openmp::kernel::{self, Kernel};
use crate::openmp::loops::START_TEAMS;

const DEFAULT_BOUND: i64 = 128;
const BOUND: i64 = 256;

pub fn run(module: Module) {
    if Gpu::of(module) != Some(Gpu::Nvidia) {
        return;
    }
    let (mut roots, questions) = (Roots::new(module), module.calls_of("omp_get_thread_num"));
    let asking = Set::from_iter(questions.into_iter().flat_map(|it| roots.of(it).to_vec()));
    let is_wanted = |it: &Kernel| {
        it.get(MaxThreads) == DEFAULT_BOUND && gains(*it) && !asking.contains(&Some(it.entry()))
    };
    kernel::all(module).into_iter().filter(is_wanted).for_each(|it| it.set_most_threads(BOUND));
}

fn gains(kernel: Kernel) -> bool {
    let mut code = kernel.sequential_functions().into_iter().flat_map(Value::instructions);
    if kernel.is_spmd() {
        return kernel.get(ReductionRecordBytes) > 0;
    }
    !kernel.regions().is_empty() && code.any(|it| it.calls_prefix(START_TEAMS))
}
