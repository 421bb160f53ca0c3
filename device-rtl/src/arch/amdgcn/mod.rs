//! AMD GPUs, with 32 or 64 lanes. One build serves both: the link folds the width.
//!
//! The lanes of a wavefront share one program counter. A lane that leaves a loop waits there for
//! all the others, so no lane may wait for another of its own wavefront.

use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Axis, LaneMask, along};
use crate::environment;

pub const MAX_BLOCK_SIZE: usize = 1024;
pub const MAX_STACK_BYTES: usize = 256 << 10;
pub const IS_LOCK_STEP: bool = true;
pub const TRAP_ENDS_LAUNCH: bool = false;
pub const CAN_SYNC_SOME_WARPS: bool = false;
pub const WIDE_ARGUMENT_ALIGNMENT: usize = 4;

unsafe extern "C" {
    #[link_name = "llvm.amdgcn.workitem.id.x"]
    safe fn workitem_x() -> u32;
    #[link_name = "llvm.amdgcn.workitem.id.y"]
    safe fn workitem_y() -> u32;
    #[link_name = "llvm.amdgcn.workitem.id.z"]
    safe fn workitem_z() -> u32;
    #[link_name = "llvm.amdgcn.workgroup.id.x"]
    safe fn workgroup_x() -> u32;
    #[link_name = "llvm.amdgcn.workgroup.id.y"]
    safe fn workgroup_y() -> u32;
    #[link_name = "llvm.amdgcn.workgroup.id.z"]
    safe fn workgroup_z() -> u32;
    #[link_name = "llvm.amdgcn.wavefrontsize"]
    safe fn wavefront_size() -> u32;
    #[link_name = "llvm.amdgcn.mbcnt.lo"]
    safe fn count_lower_lanes_low(lanes: u32, base: u32) -> u32;
    #[link_name = "llvm.amdgcn.mbcnt.hi"]
    safe fn count_lower_lanes_high(lanes: u32, base: u32) -> u32;
    #[link_name = "llvm.readsteadycounter"]
    pub safe fn clock() -> u64;

    #[link_name = "llvm.amdgcn.s.barrier"]
    safe fn barrier();
    #[link_name = "llvm.amdgcn.wave.barrier"]
    safe fn wave_barrier();
    #[link_name = "llvm.amdgcn.ballot.i64"]
    safe fn vote_ballot(vote: bool) -> u64;
    #[link_name = "llvm.amdgcn.ds.bpermute"]
    safe fn permute(source_lane_times_4: u32, value: u32) -> u32;
    #[link_name = "llvm.amdgcn.endpgm"]
    safe fn end_wavefront() -> !;

    // Rust has no words for these. `unsayable.ll` defines them.

    #[link_name = "ferry.sleep"]
    safe fn sleep();
    /// Orders this thread's accesses as its block sees them.
    #[link_name = "ferry.fence.block"]
    pub safe fn fence_block();
    /// Orders this thread's accesses as the whole device sees them.
    #[link_name = "ferry.fence.device"]
    pub safe fn fence_device();
    /// Orders this thread's accesses as the host sees them too.
    #[link_name = "ferry.fence.system"]
    pub safe fn fence_system();
    #[link_name = "ferry.fence.wavefront"]
    safe fn fence_wavefront();
    #[link_name = "ferry.opaque"]
    pub safe fn opaque_instruction();
    // From the dispatch packet, which is the same under every version of code objects.
    #[link_name = "ferry.threads.in.block"]
    safe fn threads_in_block(axis: u32) -> u32;
    #[link_name = "ferry.threads.in.grid"]
    safe fn threads_in_grid(axis: u32) -> u32;
}

/// Plainly a power of two, so that nothing divides by it: at `-O0`, LLVM 22 crashes on that.
pub fn warp_size() -> u32 {
    32 << (wavefront_size() / 64)
}

pub fn thread_along(axis: Axis) -> u32 {
    along(axis, workitem_x(), workitem_y(), workitem_z())
}

pub fn block_size_along(axis: Axis) -> u32 {
    threads_in_block(axis as u32)
}

pub fn block_along(axis: Axis) -> u32 {
    along(axis, workgroup_x(), workgroup_y(), workgroup_z())
}

pub fn grid_size_along(axis: Axis) -> u32 {
    // SAFETY: a block has a thread.
    unsafe { threads_in_grid(axis as u32).checked_div(block_size_along(axis)).unwrap_unchecked() }
}

/// A barrier of the block's wavefronts that have not ended, which may each wait at another call.
/// Any one lane arrives for its whole wavefront.
pub fn sync_block() {
    fence_block();
    barrier();
    fence_block();
}

pub use sync_block as sync_block_aligned;

/// There is one barrier, and it is for the whole block.
pub fn sync_warps(_threads: u32) {
    unreachable!()
}

/// The lanes that could come here are here already. It keeps the optimiser from parting them.
pub fn sync_lanes(_lanes: LaneMask) {
    fence_wavefront();
    wave_barrier();
    fence_wavefront();
}

pub fn active_lanes() -> LaneMask {
    vote_ballot(true)
}

/// Also in a block of several dimensions.
fn hardware_lane() -> u32 {
    count_lower_lanes_high(u32::MAX, count_lower_lanes_low(u32::MAX, 0))
}

/// The `value` of the lane `distance` above, within groups of `width` lanes.
pub fn shuffle_down(_lanes: LaneMask, value: u32, distance: u32, width: u32) -> u32 {
    let lane = hardware_lane();
    let source = if (lane & (width - 1)) + distance < width { lane + distance } else { lane };
    permute(source * 4, value)
}

pub fn ballot(lanes: LaneMask, vote: bool) -> LaneMask {
    vote_ballot(vote) & lanes
}

/// Whether no lower lane is here with the same `value`.
pub fn is_first_lane_with(value: u64) -> bool {
    let (mut unmatched, mut firsts) = (active_lanes(), 0);
    while unmatched != 0 {
        let first = unmatched.trailing_zeros();
        let of_first = |half: u64| u64::from(permute(first * 4, half as u32));
        firsts |= 1_u64 << first;
        unmatched &= !vote_ballot(of_first(value >> 32) << 32 | of_first(value) == value);
    }
    firsts >> hardware_lane() & 1 != 0
}

#[unsafe(export_name = "__ferry_has_stopped")]
static HAS_STOPPED: AtomicBool = AtomicBool::new(false);

/// Lets other wavefronts run, in a loop that waits for one of them, unless that may have stopped.
pub fn pause() {
    if HAS_STOPPED.load(Relaxed) {
        end_wavefront();
    }
    sleep();
}

/// Ends the wavefront, and those that wait for it. On a real trap HIP would abort the process,
/// before the host could print the cause.
pub fn trap() -> ! {
    HAS_STOPPED.store(true, Relaxed);
    end_wavefront()
}

/// The thread that speaks may be of this wavefront, and cannot go on until this returns.
pub fn await_last_words() {}

pub fn seconds_per_tick() -> f64 {
    1.0 / environment::device().clock_frequency as f64
}
