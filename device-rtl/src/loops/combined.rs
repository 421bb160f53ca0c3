//! `distribute parallel for`, where every thread of a team runs the `distribute` loop.
//!
//! Each has its own copy of a `lastprivate` variable there. The compiler stage calls these, so that
//! only the thread that ran the last iteration stores its copy.

use crate::shared::{PerThread, team_local};

team_local! {
    static RAN_LAST: PerThread<bool>;
}

#[unsafe(no_mangle)]
extern "C" fn __ferry_note_last_iteration(ran_last: i32) {
    RAN_LAST.set_mine(ran_last != 0);
}

#[unsafe(no_mangle)]
extern "C" fn __ferry_ran_last_iteration() -> i32 {
    RAN_LAST.mine().into()
}
