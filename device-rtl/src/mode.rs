//! How a kernel's threads are laid out, which stays the same from its start to its end.
//!
//! In Generic mode the main thread is the first of the block's last warp, and the workers are the block
//! less one warp; the threads between exit.

use core::ffi::c_void;
use core::ptr;

use ferry_contract::{KernelConfiguration, execution_mode};

use crate::arch::{self, warp_size};
use crate::shared::team_local;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// One thread runs the sequential part, and wakes the others for each parallel region.
    Generic,
    /// A combined construct: there is no sequential part.
    Spmd,
    /// Every thread runs the sequential part, and thread 0 makes its stores.
    GenericSpmd,
}

// Every thread writes the same values before it reads them, so these need no barrier.
team_local! {
    static EXECUTION_MODE: u8;
    static MAY_NEST: u8;
}

team_local! {
    /// The region for the workers to run, or null when the kernel ends.
    pub static WORK: *const c_void;
}

pub fn start(configuration: &KernelConfiguration) -> Mode {
    EXECUTION_MODE.set(configuration.execution_mode);
    MAY_NEST.set(configuration.may_nest_parallelism);
    decode(configuration.execution_mode)
}

/// Whether LLVM has found a parallel region inside another.
pub fn is_nested_in_source() -> bool {
    MAY_NEST.get() != 0
}

pub fn current() -> Mode {
    decode(EXECUTION_MODE.get())
}

fn decode(bits: u8) -> Mode {
    if bits & execution_mode::SPMD == 0 {
        Mode::Generic
    } else if bits & execution_mode::GENERIC == 0 {
        Mode::Spmd
    } else {
        Mode::GenericSpmd
    }
}

pub fn main_thread() -> u32 {
    (arch::block_size() - 1) / warp_size() * warp_size()
}

pub fn is_main_thread() -> bool {
    arch::thread() == main_thread()
}

pub fn worker_count() -> u32 {
    arch::block_size().saturating_sub(warp_size())
}

/// Whether this is the main thread of a Generic kernel, which runs only regions of one thread.
pub fn is_generic_main_thread() -> bool {
    current() == Mode::Generic && is_main_thread()
}

/// Has the workers leave at their next barrier. A main thread that has stopped is not waited for,
/// and they would run its last region for ever.
pub fn abandon_workers() {
    WORK.set(ptr::null());
}
