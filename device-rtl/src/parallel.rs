//! Parallel regions.

use core::ffi::c_void;

use crate::controls::{self, Controls};
use crate::failure::{check, stop_with_number};
use crate::mode::{self, Mode};
use crate::workers::Captures;
use crate::{Location, arch, team, workers};

/// How many threads the region asks for, if it does not want all.
fn requested_size(condition: i32, num_threads: i32) -> Option<u32> {
    let controls = controls::current();
    if condition == 0 || !controls.allows_active_region() {
        Some(1)
    } else if num_threads > 0 {
        Some(num_threads as u32)
    } else {
        controls.requested_threads()
    }
}

/// Gathers the block, all of whose threads are here, for a region on `partial` of them or on all.
fn enter_together(partial: Option<u32>) {
    // A thread may still be reading, in the sequential part, what the region will overwrite.
    if partial.is_some() || mode::current() == Mode::GenericSpmd {
        arch::sync_block_aligned();
    }
    if partial.is_some() {
        team::prepare_region(partial);
        arch::sync_block_aligned();
    }
}

fn leave_together(partial: Option<u32>) {
    // After a region of a combined construct come only its next chunk, which is independent, and
    // the reduction across teams, which has barriers of its own.
    if partial.is_some() || mode::current() == Mode::GenericSpmd {
        arch::sync_block_aligned();
    }
    if partial.is_some() {
        team::use_all_threads();
    }
}

/// The compiler stage inlines this in the place of each `__kmpc_parallel_60`, and `body` with it.
#[unsafe(no_mangle)]
unsafe extern "C" fn __ferry_run_region(
    condition: i32,
    num_threads: i32,
    is_strict: i32,
    body_for_workers: *const c_void,
    captures: *const *mut c_void,
    capture_count: usize,
    may_meet: i32,
    body: extern "C" fn(thread: u32, captures: *const *mut c_void),
) {
    let captures = Captures { first: captures, count: capture_count };
    let outer_level = if team::may_nest() { team::level() } else { 0 };
    check!(outer_level < u8::MAX);
    let is_generic = mode::current() == Mode::Generic;
    let capacity = team::capacity();
    let partial = requested_size(condition, num_threads).filter(|&size| size < capacity);

    // flang gives workers no body, and leaves what the region shares on the main thread's stack.
    let is_serial = outer_level != 0 || (is_generic && body_for_workers.is_null());
    let size = if is_serial { 1 } else { partial.unwrap_or(capacity) };
    if is_strict != 0 && condition != 0 && size != num_threads as u32 {
        stop_with_number(c"num_threads(strict) cannot be met with %lu threads\n", size as usize);
    }
    if is_generic && size > 1 {
        // SAFETY: the compiler made this body for these captures.
        return unsafe { workers::run(body_for_workers, captures, partial) };
    }

    // The body is called in one place, so that inlining it makes one copy.
    let is_together = outer_level == 0 && !is_generic;
    if is_together && may_meet != 0 {
        enter_together(partial);
    } else if is_together {
        team::set_size(partial);
    }
    if !is_together || partial.is_none_or(|size| arch::thread() < size) {
        team::set_level(outer_level + 1);
        controls::scoped(Controls::inherited, || body(arch::thread(), captures.first));
        team::set_level(outer_level);
    }
    if is_together && may_meet != 0 {
        leave_together(partial);
    } else if is_together {
        team::use_all_threads();
    }
}

/// The runtime has no use for the number that the compiler hands back to it.
#[unsafe(no_mangle)]
extern "C" fn __kmpc_global_thread_num(_: Location) -> u32 {
    arch::thread()
}
