//! NVIDIA GPUs from sm_70, whose lanes make progress independently of each other.

use super::{Axis, LaneMask, along};

const WARP_SIZE: u32 = 32;
pub const MAX_BLOCK_SIZE: usize = 1024;
pub const MAX_STACK_BYTES: usize = 512 << 10;
/// Whether a lane that waits keeps the others of its warp from running.
pub const IS_LOCK_STEP: bool = false;
/// Whether [`trap`] ends every warp, and not only its own.
pub const TRAP_ENDS_LAUNCH: bool = true;
/// Whether there is a [`sync_warps`].
pub const CAN_SYNC_SOME_WARPS: bool = true;
/// That of a variadic argument of 8 bytes.
pub const WIDE_ARGUMENT_ALIGNMENT: usize = 8;

const BLOCK_BARRIER: u32 = 0;
const WARPS_BARRIER: u32 = 1;

unsafe extern "C" {
    #[link_name = "llvm.nvvm.read.ptx.sreg.tid.x"]
    safe fn tid_x() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.tid.y"]
    safe fn tid_y() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.tid.z"]
    safe fn tid_z() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.ntid.x"]
    safe fn ntid_x() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.ntid.y"]
    safe fn ntid_y() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.ntid.z"]
    safe fn ntid_z() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.ctaid.x"]
    safe fn ctaid_x() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.ctaid.y"]
    safe fn ctaid_y() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.ctaid.z"]
    safe fn ctaid_z() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.nctaid.x"]
    safe fn nctaid_x() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.nctaid.y"]
    safe fn nctaid_y() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.nctaid.z"]
    safe fn nctaid_z() -> u32;
    #[link_name = "llvm.nvvm.read.ptx.sreg.globaltimer"]
    safe fn globaltimer() -> u64;

    #[link_name = "llvm.nvvm.barrier.cta.sync.aligned.all"]
    safe fn barrier_aligned(barrier: u32);
    #[link_name = "llvm.nvvm.barrier.cta.sync.all"]
    safe fn barrier(barrier: u32);
    #[link_name = "llvm.nvvm.barrier.cta.sync.count"]
    safe fn barrier_counted(barrier: u32, threads: u32);
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    safe fn barrier_warp(lanes: u32);
    #[link_name = "llvm.nvvm.activemask"]
    safe fn activemask() -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.down.i32"]
    safe fn shfl_down(lanes: u32, value: u32, distance: u32, bounds: u32) -> u32;
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    safe fn vote_ballot(lanes: u32, vote: bool) -> u32;
    #[link_name = "llvm.nvvm.nanosleep"]
    safe fn nanosleep(nanoseconds: u32);

    /// Orders this thread's accesses as its block sees them.
    #[link_name = "llvm.nvvm.membar.cta"]
    pub safe fn fence_block();
    /// Orders this thread's accesses as the whole device sees them.
    #[link_name = "llvm.nvvm.membar.gl"]
    pub safe fn fence_device();
    /// Orders this thread's accesses as the host sees them too.
    #[link_name = "llvm.nvvm.membar.sys"]
    pub safe fn fence_system();
    /// Ends the launch with an error.
    #[link_name = "llvm.trap"]
    pub safe fn trap() -> !;
}

pub fn warp_size() -> u32 {
    WARP_SIZE
}

pub fn thread_along(axis: Axis) -> u32 {
    along(axis, tid_x(), tid_y(), tid_z())
}

pub fn block_size_along(axis: Axis) -> u32 {
    along(axis, ntid_x(), ntid_y(), ntid_z())
}

pub fn block_along(axis: Axis) -> u32 {
    along(axis, ctaid_x(), ctaid_y(), ctaid_z())
}

pub fn grid_size_along(axis: Axis) -> u32 {
    along(axis, nctaid_x(), nctaid_y(), nctaid_z())
}

/// A barrier that every thread of the block reaches at this very call. LLVM removes spare ones.
pub fn sync_block_aligned() {
    barrier_aligned(BLOCK_BARRIER);
}

/// A barrier of the block's threads that have not exited, which may each wait at another call.
pub fn sync_block() {
    barrier(BLOCK_BARRIER);
}

/// A barrier of the block's first `threads` threads, which fill whole warps.
pub fn sync_warps(threads: u32) {
    barrier_counted(WARPS_BARRIER, threads);
}

pub fn sync_lanes(lanes: LaneMask) {
    barrier_warp(lanes as u32);
}

pub fn active_lanes() -> LaneMask {
    activemask().into()
}

/// The `value` of the lane `distance` above, within groups of `width` lanes.
pub fn shuffle_down(lanes: LaneMask, value: u32, distance: u32, width: u32) -> u32 {
    shfl_down(lanes as u32, value, distance, (WARP_SIZE - width) << 8 | (WARP_SIZE - 1))
}

pub fn ballot(lanes: LaneMask, vote: bool) -> LaneMask {
    vote_ballot(lanes as u32, vote).into()
}

/// Only lanes in lock-step need to know.
pub fn is_first_lane_with(_value: u64) -> bool {
    unreachable!()
}

pub fn opaque_instruction() {
    // SAFETY: there is no instruction.
    unsafe { core::arch::asm!("", options(nostack)) }
}

/// Lets other threads run, in a loop that waits for one of them.
pub fn pause() {
    nanosleep(20);
}

pub fn clock() -> u64 {
    globaltimer()
}

pub fn seconds_per_tick() -> f64 {
    1e-9
}

/// For the other threads that fail. A trap of theirs could cut the message short.
pub fn await_last_words() {
    loop {
        pause();
    }
}
