//! `distribute parallel for`, where every thread of a team runs the `distribute` loop.
//!
//! clang gives each of those threads a copy of a `lastprivate` variable, and has each that is told
//! it ran the last chunk store its copy. So only the thread that will run the last iteration is
//! told, and the inner schedules leave that iteration to the thread that the default gives it to.

use super::Span;
use crate::kernel::{self, Mode};
use crate::shared::team_local;

team_local! {
    static HAS_DISTRIBUTED: bool;
}

pub fn reset() {
    HAS_DISTRIBUTED.set(false);
}

pub fn note_distribute() {
    HAS_DISTRIBUTED.set(true);
}

/// Whether the outermost parallel region is that of such a loop.
pub fn is_running() -> bool {
    kernel::mode() == Mode::Spmd && HAS_DISTRIBUTED.get()
}

/// Which of `threads` runs the last iteration of a team's chunk.
pub(super) fn last_thread(chunk: Span, threads: u32) -> u32 {
    (chunk.count.saturating_sub(1) % u64::from(threads.max(1))) as u32
}
