//! `ordered(n)` loops, whose iterations wait for named others. The heap has a bit for each.

use core::slice;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::memory::heap;
use crate::shared::{PerThread, team_local};
use crate::team::{self, Member};
use crate::{Location, arch};

/// One loop of the nest. The compiler counts it from zero, and gives its length as the upper bound.
#[derive(Clone, Copy)]
#[repr(C)]
struct Dimension {
    _lower: i64,
    length: u64,
    _step: i64,
}

#[derive(Clone, Copy)]
struct Nest {
    dimensions: *mut Dimension,
    depth: usize,
    posted: *mut u32,
}

team_local! {
    static NEST: Nest;
    /// Whether the thread is in such a loop. Kept only for lanes in lock-step.
    static IS_INSIDE: PerThread<bool>;
}

pub fn reset() {
    note(false);
}

fn note(is_inside: bool) {
    if arch::IS_LOCK_STEP {
        IS_INSIDE.set_mine(is_inside);
    }
}

/// The thread's place among those that share the loop, if it is one of them.
///
/// Lanes in lock-step cannot wait for each other, so there each warp's first lane runs alone.
pub fn sharing(member: Member) -> Option<Member> {
    if !arch::IS_LOCK_STEP || member.count == 1 || !IS_INSIDE.mine() {
        return Some(member);
    }
    let warps = |threads: u32| threads.div_ceil(arch::warp_size());
    let (index, count) = (warps(member.index), warps(member.count));
    (arch::lane() == 0).then_some(Member { index, count })
}

/// The word and bit of an iteration. None if the loops have no such iteration, or one thread runs
/// them all, in order.
///
/// # Safety
/// `iteration` has a counter for each loop of the running nest.
unsafe fn flag(iteration: *const u64) -> Option<(&'static AtomicU32, u32)> {
    if team::worksharing_member().count == 1 {
        return None;
    }
    let nest = NEST.get();
    // SAFETY: `__kmpc_doacross_init` made room for the dimensions and for every iteration's bit.
    unsafe {
        let mut index = 0;
        for (depth, dimension) in
            slice::from_raw_parts(nest.dimensions, nest.depth).iter().enumerate()
        {
            let counter = Some(*iteration.add(depth)).filter(|&at| at < dimension.length)?;
            index = index * dimension.length + counter;
        }
        Some((AtomicU32::from_ptr(nest.posted.add(index as usize / 32)), 1 << (index % 32)))
    }
}

#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe extern "C" fn __kmpc_doacross_init(
    _: Location,
    _thread: i32,
    depth: u32,
    dimensions: *const Dimension,
) {
    let member = team::worksharing_member();
    if member.count == 1 {
        return;
    }
    note(true);
    if member.index == 0 {
        // SAFETY: the compiler passes that many dimensions, and the allocation has room for them
        // and for the bits.
        unsafe {
            let given = slice::from_raw_parts(dimensions, depth as usize);
            let count = given.iter().fold(1, |count, each| each.length.saturating_mul(count));
            let words = count.div_ceil(32) as usize;
            let copy = heap::allocate_or_stop(size_of_val(given) + words * 4).cast::<Dimension>();
            copy.copy_from_nonoverlapping(dimensions, given.len());
            let posted = copy.add(given.len()).cast::<u32>();
            posted.write_bytes(0, words);
            NEST.set(Nest { dimensions: copy, depth: given.len(), posted });
        }
    }
    team::barrier();
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __kmpc_doacross_wait(_: Location, _thread: i32, iteration: *const u64) {
    // SAFETY: the compiler passes an iteration of the running nest.
    if let Some((word, bit)) = unsafe { flag(iteration) } {
        while word.load(Relaxed) & bit == 0 {
            arch::pause();
        }
        arch::fence_block();
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __kmpc_doacross_post(_: Location, _thread: i32, iteration: *const u64) {
    // SAFETY: the compiler passes an iteration of the running nest.
    if let Some((word, bit)) = unsafe { flag(iteration) } {
        arch::fence_block();
        word.fetch_or(bit, Relaxed);
    }
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_doacross_fini(_: Location, _thread: i32) {
    let member = team::worksharing_member();
    if member.count > 1 {
        note(false);
        team::barrier();
        if member.index == 0 {
            // SAFETY: this thread allocated it, and every thread has left the loop.
            unsafe { heap::release(NEST.get().dimensions.cast()) };
        }
    }
}
