//! The grid and warp functions of `ompx.h`. They use no state, so `ompx_bare` kernels may call them.

use core::ffi::c_void;

use crate::arch::{self, Axis, LaneMask};
use crate::shared::team_local;

#[repr(align(16))]
struct Unsized;

team_local! {
    /// An empty variable stands for the memory whose size the launch gives.
    static DYNAMIC_SHARED: Unsized;
}

#[unsafe(no_mangle)]
extern "C" fn llvm_omp_target_dynamic_shared_alloc() -> *mut c_void {
    DYNAMIC_SHARED.address().cast()
}

#[unsafe(no_mangle)]
extern "C" fn llvm_omp_get_dynamic_shared() -> *mut c_void {
    DYNAMIC_SHARED.address().cast()
}

fn axis(dimension: i32) -> Axis {
    match dimension {
        0 => Axis::X,
        1 => Axis::Y,
        _ => Axis::Z,
    }
}

#[unsafe(no_mangle)]
extern "C" fn ompx_thread_id(dimension: i32) -> u32 {
    arch::thread_along(axis(dimension))
}

#[unsafe(no_mangle)]
extern "C" fn ompx_block_dim(dimension: i32) -> u32 {
    arch::block_size_along(axis(dimension))
}

#[unsafe(no_mangle)]
extern "C" fn ompx_block_id(dimension: i32) -> u32 {
    arch::block_along(axis(dimension))
}

#[unsafe(no_mangle)]
extern "C" fn ompx_grid_dim(dimension: i32) -> u32 {
    arch::grid_size_along(axis(dimension))
}

// A barrier orders the block's memory, whichever ordering is asked for.

#[unsafe(no_mangle)]
extern "C" fn ompx_sync_block(_ordering: i32) {
    arch::sync_block_aligned();
}

#[unsafe(no_mangle)]
extern "C" fn ompx_sync_block_acq_rel() {
    arch::sync_block_aligned();
}

#[unsafe(no_mangle)]
extern "C" fn ompx_sync_block_divergent(_ordering: i32) {
    arch::sync_block();
}

#[unsafe(no_mangle)]
extern "C" fn ompx_ballot_sync(lanes: LaneMask, vote: i32) -> LaneMask {
    arch::ballot(lanes, vote != 0)
}

#[unsafe(no_mangle)]
extern "C" fn ompx_shfl_down_sync_i(lanes: LaneMask, value: u32, distance: u32, width: u32) -> u32 {
    arch::shuffle_down(lanes, value, distance, width)
}

#[unsafe(no_mangle)]
extern "C" fn ompx_shfl_down_sync_f(lanes: LaneMask, value: f32, distance: u32, width: u32) -> f32 {
    f32::from_bits(arch::shuffle_down(lanes, value.to_bits(), distance, width))
}

#[unsafe(no_mangle)]
extern "C" fn ompx_shfl_down_sync_l(lanes: LaneMask, value: u64, distance: u32, width: u32) -> u64 {
    arch::shuffle_down_wide(lanes, value, distance, width)
}

#[unsafe(no_mangle)]
extern "C" fn ompx_shfl_down_sync_d(lanes: LaneMask, value: f64, distance: u32, width: u32) -> f64 {
    f64::from_bits(arch::shuffle_down_wide(lanes, value.to_bits(), distance, width))
}

#[unsafe(no_mangle)]
extern "C" fn ompx_warp_size() -> u32 {
    arch::warp_size()
}
