//! Lets each thread keep its part of a reduction until the teams combine theirs.
//!
//! ```text
//! #pragma omp target teams distribute parallel for reduction(+: sum)
//!
//! for each chunk of the team                   for each chunk of the team
//!   parallel {                                   parallel {
//!     ...                                          ...
//!     if (reduce_threads(own_sum))        ->       teams_sum += own_sum
//!       teams_sum += own_sum
//!   }                                            }
//! reduce_teams(teams_sum)                      reduce_teams(teams_sum)
//! ```
//!
//! In an SPMD kernel each thread has a `teams_sum`, and `reduce_teams` combines them all. That is
//! the same only if both reductions have the same variables and operators.

use crate::ir::{Module, Value};
use crate::openmp::flow::{self, Effect};
use crate::openmp::kernel::{self, Kernel};
use crate::openmp::loops::{self, Epilogue};
use crate::openmp::region::{REDUCE_TEAMS, Reduction};

pub fn run(module: Module) {
    kernel::all(module).into_iter().filter(|it| it.is_spmd()).for_each(tune);
}

fn tune(kernel: Kernel) {
    let mut sequential = kernel.sequential_functions().into_iter().flat_map(Value::instructions);
    let Some(of_teams) = sequential.find(|it| it.calls(REDUCE_TEAMS)).and_then(Reduction::of)
    else {
        return;
    };
    let bodies = kernel.regions().into_iter().flat_map(|it| kernel::outlined_from(it.body));
    for epilogue in Vec::from_iter(bodies.flat_map(loops::epilogues)) {
        let Some(of_threads) = Reduction::of(epilogue.test) else { continue };
        let call = of_threads.call;
        let combiners = of_threads.combiner().zip(of_teams.combiner());
        if !combiners.is_some_and(|(one, other)| one.has_same_code_as(other)) {
            call.remark(
                false,
                "the team reduces after each chunk, since `teams` has other operators",
            );
        } else if !updates_in_order(&epilogue, of_threads, of_teams) {
            call.remark(
                false,
                "the team reduces after each chunk, since `teams` has other variables",
            );
        } else {
            call.remark(true, "each thread keeps its part of the reduction until the teams end");
            call.replace_with(call.ty().integer(1));
        }
    }
}

/// Whether the epilogue combines the threads' list into the teams', item by item.
fn updates_in_order(epilogue: &Epilogue, of_threads: Reduction, of_teams: Reduction) -> bool {
    let blocks =
        epilogue.after.function().blocks().into_iter().filter(|it| epilogue.blocks.contains(it));
    let code = Vec::from_iter(blocks.flat_map(|block| block.instructions()));
    let first_use = |copy: Value| {
        let uses = flow::uses_of(copy, |at| epilogue.blocks.contains(&at.block()));
        let here = uses.into_iter().filter(|it| it.effect == Effect::Stopped);
        here.filter_map(|it| code.iter().position(|at| *at == it.instruction)).min()
    };
    let places: Option<Vec<usize>> = of_teams.copies().into_iter().map(first_use).collect();
    places.is_some_and(|places| {
        places.is_sorted()
            && places.len() == of_threads.copies().len()
            && places.len() == of_teams.length()
    })
}
