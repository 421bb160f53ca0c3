//! Mends `teams` in the host's own version of a Fortran region, which runs when there is no device.
//!
//! ```text
//! !$omp target teams distribute parallel do num_teams(3) reduction(+: s)
//!
//! fork_teams(3): fork(loop); reduce; barrier    ->    fork_teams(1): fork(loop); reduce
//! ```
//!
//! flang's loop gives every team the same iterations under most schedules, so one team gets all the
//! threads. And at its barrier a team's first thread would wait for others that are not running.

use crate::ir::{Builder, Module, Value};
use crate::openmp;

const PUSH_TEAMS: &str = "__kmpc_push_num_teams_51";
const LEAST_AND_MOST_TEAMS: [usize; 2] = [2, 3];
const BODY: usize = 2;

const LOOPS: [&str; 3] =
    ["__kmpc_dist_for_static_init", "__kmpc_for_static_init", "__kmpc_dispatch_init"];

pub fn run(module: Module) {
    if openmp::is_fortran(module) {
        openmp::forks_of_teams(module).for_each(mend);
    }
}

fn calls_in(fork: Value) -> impl Iterator<Item = Value> {
    fork.operand(BODY).instructions().into_iter().filter(|it| it.is_call())
}

fn mend(fork: Value) {
    calls_in(fork).filter(|it| it.calls("__kmpc_barrier")).for_each(Value::erase);
    let mut in_parallel =
        calls_in(fork).filter(|it| it.calls("__kmpc_fork_call")).flat_map(calls_in);
    if in_parallel.any(|it| LOOPS.iter().any(|name| it.calls_prefix(name))) {
        ask_for_one_team(fork);
    }
}

fn ask_for_one_team(fork: Value) {
    let (b, place) = (Builder::before(fork), fork.operand(0));
    match fork.function().instructions().into_iter().find(|it| it.calls(PUSH_TEAMS)) {
        Some(push) => {
            LEAST_AND_MOST_TEAMS.into_iter().for_each(|it| push.set_operand(it, b.i32(1)))
        }
        None => {
            let thread = b.call_named("__kmpc_global_thread_num", b.int(32), &[place]);
            b.call_named(PUSH_TEAMS, b.void(), &[place, thread, b.i32(1), b.i32(1), b.i32(0)]);
        }
    }
}
