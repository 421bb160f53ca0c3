//! The smart stack: local variables that other threads may read, which a GPU's own stack forbids.
//!
//! Each thread has a slice of the team's shared memory, and what does not fit goes to the heap.
//! The slices follow from the block's size alone, and any count of used units is safe, so kernels
//! that skip the runtime's start (`ompx_bare`, constructors) can allocate too.

use core::ops::Range;

use super::{ALIGNMENT, heap};
use crate::failure::check;
use crate::shared::{PerThread, team_local};
use crate::{arch, mode};

#[repr(align(16))]
struct Unit(#[expect(dead_code)] [u8; ALIGNMENT]);

/// For each of the two threads that can run a sequential part: the first, and the main thread.
const LEADER_UNITS: u32 = 64;
/// Divided among the rest.
const COMMON_UNITS: u32 = 128;

team_local! {
    static STACK: [Unit; (2 * LEADER_UNITS + COMMON_UNITS) as usize];
    static USED_UNITS: PerThread<u8>;
}

pub fn reset() {
    USED_UNITS.set_mine(0);
}

fn my_slice() -> Range<u32> {
    let (start, length) = match arch::thread() {
        _ if !arch::is_in_first_row() => (0, 0),
        0 => (0, LEADER_UNITS),
        _ if mode::is_main_thread() => (LEADER_UNITS, LEADER_UNITS),
        thread => {
            let length = COMMON_UNITS / arch::block_size();
            (2 * LEADER_UNITS + thread * length, length)
        }
    };
    start..start + length
}

fn units(bytes: usize) -> usize {
    bytes.div_ceil(ALIGNMENT).max(1)
}

pub fn push(bytes: usize) -> *mut u8 {
    let (slice, used) = (my_slice(), usize::from(USED_UNITS.mine()));
    if used + units(bytes) > slice.len() {
        return heap::allocate_or_stop(bytes);
    }
    USED_UNITS.set_mine((used + units(bytes)) as u8);
    STACK.address().cast::<Unit>().wrapping_add(slice.start as usize + used).cast()
}

/// # Safety
/// `memory` is this thread's latest allocation that is still live, and has that size.
pub unsafe fn pop(memory: *mut u8, bytes: usize) {
    if heap::contains(memory) {
        // SAFETY: `push` took it from the heap.
        return unsafe { heap::release(memory) };
    }
    let used = usize::from(USED_UNITS.mine());
    check!(units(bytes) <= used);
    USED_UNITS.set_mine((used - units(bytes)) as u8);
}

#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
extern "C" fn __kmpc_alloc_shared(bytes: usize) -> *mut u8 {
    push(bytes)
}

#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe extern "C" fn __kmpc_free_shared(memory: *mut u8, bytes: usize) {
    // SAFETY: the compiler frees a function's variables together, as it returns.
    unsafe { pop(memory, bytes) }
}

/// The same for a recursive function, under a name that LLVM does not know.
#[unsafe(no_mangle)]
extern "C" fn __ferry_alloc_frame(bytes: usize) -> *mut u8 {
    arch::forbid_redundant_execution();
    __kmpc_alloc_shared(bytes)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __ferry_free_frame(memory: *mut u8, bytes: usize) {
    // SAFETY: the same contract.
    unsafe { __kmpc_free_shared(memory, bytes) }
}
