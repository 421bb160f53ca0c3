//! A thread's place in its team, and the team's barrier.
//!
//! The region at level 1 runs on the block's first threads. Deeper ones have one thread each.

use core::sync::atomic::Ordering::Relaxed;

use crate::failure::check;
use crate::mode::{self, Mode, is_generic_main_thread};
use crate::shared::{PerThread, team_local};
use crate::{arch, controls};

team_local! {
    /// How many parallel regions enclose the thread.
    static LEVEL: PerThread<u8>;
    /// The size of the region at level 1 if it leaves threads idle, else zero.
    static PARTIAL_SIZE: PerThread<u16>;
    /// How often the threads of that region have reached a barrier kept in software.
    static ARRIVALS: u32;
}

/// One of `count` threads, or teams, that share some work.
#[derive(Clone, Copy)]
pub struct Member {
    pub index: u32,
    pub count: u32,
}

impl Member {
    pub const ALONE: Self = Self { index: 0, count: 1 };
}

pub fn level() -> u8 {
    LEVEL.mine()
}

pub fn set_level(level: u8) {
    LEVEL.set_mine(level);
}

/// The most threads that a parallel region can have.
pub fn capacity() -> u32 {
    if mode::current() == Mode::Generic { mode::worker_count().max(1) } else { arch::block_size() }
}

pub fn use_all_threads() {
    set_size(None);
}

pub fn set_size(partial: Option<u32>) {
    check!(partial.is_none_or(|size| size > 0 && size < capacity()));
    PARTIAL_SIZE.set_mine(partial.unwrap_or(0) as u16);
}

pub fn take_size_of(thread: u32) {
    PARTIAL_SIZE.set_mine(PARTIAL_SIZE.of(thread));
}

/// Sets up a region on `partial` threads, or on all. A barrier must follow before it starts.
pub fn prepare_region(partial: Option<u32>) {
    set_size(partial);
    ARRIVALS.set(0);
}

pub fn partial_size() -> Option<u32> {
    Some(PARTIAL_SIZE.mine().into()).filter(|&size| size != 0)
}

/// The size of the region at level 1; outside it, the number of threads that could join it.
pub fn outer_size() -> u32 {
    partial_size().unwrap_or_else(capacity)
}

/// False if the thread is certain to meet no parallel region inside another.
pub fn may_nest() -> bool {
    // LLVM's analysis does not look into every kind of task.
    mode::is_nested_in_source() || controls::current().in_explicit_task()
}

/// The thread's place in the enclosing region at `level`.
pub fn member_at(level: u8) -> Member {
    if level != 1 || is_generic_main_thread() {
        return Member::ALONE;
    }
    Member { index: arch::thread(), count: outer_size() }
}

/// The thread's place in the innermost region.
pub fn member() -> Member {
    member_at(level())
}

/// The same, for the constructs that bind to a region.
///
/// A combined construct has none of those outside its region, so its kernel need not keep levels.
pub fn worksharing_member() -> Member {
    if mode::current() == Mode::Spmd && !may_nest() { member_at(1) } else { member() }
}

/// The team's place in the league.
pub fn league_member() -> Member {
    Member { index: arch::block(), count: arch::grid_size() }
}

/// Whether the thread only repeats a sequential part that thread 0 runs too.
pub fn is_redundant() -> bool {
    mode::current() != Mode::Generic && level() == 0 && arch::thread() != 0
}

/// Waits for the threads of the innermost region or, where all run a sequential part, for all.
pub fn barrier() {
    if is_generic_main_thread() || (may_nest() && level() > 1) {
        return;
    }
    if mode::current() != Mode::Generic && partial_size().is_none() {
        // For the other kind, CUDA 12.4 reserves all 16 barriers, which leaves room for few teams.
        return arch::sync_block_aligned();
    }
    let size = outer_size();
    check!(arch::thread() < size);
    if arch::CAN_SYNC_SOME_WARPS && size.is_multiple_of(arch::warp_size()) {
        arch::sync_warps(size);
    } else {
        count_arrivals(size);
    }
}

/// A barrier for a region that the hardware cannot count, such as one that ends inside a warp.
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
fn count_arrivals(size: u32) {
    // Each round takes the same step, a power of two, so the count may wrap.
    const ROUND: u32 = arch::MAX_BLOCK_SIZE as u32;
    let step = if arch::thread() == 0 { ROUND - (size - 1) } else { 1 };
    arch::fence_block();
    let round = ARRIVALS.atomic().fetch_add(step, Relaxed) / ROUND;
    while ARRIVALS.atomic().load(Relaxed) / ROUND == round {
        arch::pause();
    }
    arch::fence_block();
}
