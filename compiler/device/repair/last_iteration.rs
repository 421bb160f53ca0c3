//! Has the thread that ran a combined loop's last iteration store its `lastprivate` variables.
//!
//! ```text
//! #pragma omp target teams distribute parallel for lastprivate(x)
//!
//! for each chunk of the team            for each chunk of the team
//!   parallel {                            note(false)
//!     ...                                 parallel {
//!     if (thread_is_last)                   ...
//!       teams_x = own_x             ->      if (note(thread_is_last))
//!   }                                         teams_x = own_x
//! if (team_is_last)                       }
//!   x = teams_x                         if (team_is_last && noted())
//!                                         x = teams_x
//! ```
//!
//! Every thread runs the outer loop with a `teams_x` of its own, and only one of those has the value.

use crate::ir::relation::UNEQUAL;
use crate::ir::{Builder, Module, Value};
use crate::openmp::kernel::{self, Kernel};
use crate::openmp::loops::{self, START_TEAMS};
use crate::openmp::{self, locals};
use crate::runtime::{NOTE_LAST_ITERATION, RAN_LAST_ITERATION};

pub fn run(module: Module) {
    kernel::all(module).into_iter().filter(|it| it.is_spmd()).for_each(repair);
}

/// The loads by which these functions learn whether they ran a loop's last iteration.
fn tests(functions: Vec<Value>, is_for_teams: bool) -> Vec<Value> {
    let calls = functions.into_iter().flat_map(Value::instructions);
    let calls = calls.filter(|it| it.calls_prefix(START_TEAMS) == is_for_teams);
    calls.filter_map(loops::last_iteration_flag).flat_map(locals::loads_of).collect()
}

fn repair(kernel: Kernel) {
    let of_team = tests(kernel.sequential_functions(), true);
    let regions = if of_team.is_empty() { Vec::new() } else { kernel.regions() };
    let bodies = regions.iter().flat_map(|region| kernel::outlined_from(region.body));
    let of_thread = tests(bodies.collect(), false);
    if of_thread.is_empty() {
        return;
    }
    let note =
        |b: &Builder, is_last| openmp::call_runtime(b, NOTE_LAST_ITERATION, b.void(), &[is_last]);
    for region in regions {
        // Some threads may take no part in it.
        let b = Builder::before(region.call);
        note(&b, b.i32(0));
    }
    for test in of_thread {
        note(&Builder::after(test), test);
    }
    for test in of_team {
        let (b, users) = (Builder::after(test), test.users());
        let is_mine = openmp::call_runtime(&b, RAN_LAST_ITERATION, b.int(32), &[]);
        let both = b.select(b.compare(is_mine, UNEQUAL, 0), test, 0);
        users.into_iter().for_each(|user| user.replace_operand(test, both));
    }
}
