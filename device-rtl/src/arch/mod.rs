//! All that depends on the target. A port supplies the names that `nvptx` has.

#[cfg(target_arch = "amdgpu")]
mod amdgcn;
#[cfg(target_arch = "nvptx64")]
mod nvptx;

#[cfg(target_arch = "amdgpu")]
pub use amdgcn::*;
#[cfg(target_arch = "nvptx64")]
pub use nvptx::*;

/// One bit for each lane of a warp, wide enough for any target.
pub type LaneMask = u64;

#[derive(Clone, Copy)]
pub enum Axis {
    X,
    Y,
    Z,
}

fn along(axis: Axis, x: u32, y: u32, z: u32) -> u32 {
    match axis {
        Axis::X => x,
        Axis::Y => y,
        Axis::Z => z,
    }
}

// OpenMP's teams and threads lie along the first axis.

pub fn thread() -> u32 {
    thread_along(Axis::X)
}

pub fn block_size() -> u32 {
    block_size_along(Axis::X)
}

pub fn block() -> u32 {
    block_along(Axis::X)
}

pub fn grid_size() -> u32 {
    grid_size_along(Axis::X)
}

pub fn lane() -> u32 {
    thread() % warp_size()
}

/// Keeps a kernel whose sequential part calls this in Generic mode.
///
/// LLVM would otherwise have every thread run that part, and put barriers round each store of the
/// calling function, which the runtime also calls from single threads. It knows the `__kmpc_`
/// functions by name; any other export that writes memory starts with this.
pub fn forbid_redundant_execution() {
    opaque_instruction();
}

/// [`shuffle_down`] for 64 bits.
pub fn shuffle_down_wide(lanes: LaneMask, value: u64, distance: u32, width: u32) -> u64 {
    let low = shuffle_down(lanes, value as u32, distance, width);
    let high = shuffle_down(lanes, (value >> 32) as u32, distance, width);
    u64::from(high) << 32 | u64::from(low)
}

/// False only in an `ompx_bare` block of several dimensions, where [`thread`] is not unique.
pub fn is_in_first_row() -> bool {
    thread_along(Axis::Y) == 0 && thread_along(Axis::Z) == 0
}
