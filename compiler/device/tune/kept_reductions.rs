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

use super::reduction_pairs;
use crate::ir::Module;

pub fn run(module: Module) {
    for pair in reduction_pairs::all(module) {
        let call = pair.of_threads.call;
        if let Some(what) = pair.difference() {
            call.remark(
                false,
                &format!("the team reduces after each chunk, since `teams` has other {what}"),
            );
        } else {
            call.remark(true, "each thread keeps its part of the reduction until the teams end");
            call.replace_with(call.ty().integer(1));
        }
    }
}
