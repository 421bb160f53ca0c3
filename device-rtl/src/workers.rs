//! Generic mode: the main thread hands parallel regions to workers that wait in a loop.
//!
//! LLVM may replace [`serve`] with a loop of its own, which assumes the layout of [`crate::mode`] and
//! calls the exports below.

use core::ffi::c_void;
use core::ptr;

use crate::arch;
use crate::memory::stack;
use crate::mode::{WORK, main_thread};
use crate::shared::team_local;
use crate::{Location, controls, team};

/// The variables that a region captures: addresses, or small values in the place of one.
#[derive(Clone, Copy)]
pub struct Captures {
    pub first: *const *mut c_void,
    pub count: usize,
}

const INLINE_CAPTURES: usize = 32;

team_local! {
    static WORK_CAPTURES: *mut *mut c_void;
    static FEW_CAPTURES: [*mut c_void; INLINE_CAPTURES];
}

/// Has `partial` of the workers, or all, run a region, and waits for them.
///
/// # Safety
/// `body` is the compiler's wrapper of a region with these captures.
pub unsafe fn run(body: *const c_void, captures: Captures, partial: Option<u32>) {
    // The captures lie on the main thread's stack, which no other thread can read.
    let bytes = captures.count * size_of::<*mut c_void>();
    let are_few = captures.count <= INLINE_CAPTURES;
    let copy = if are_few { FEW_CAPTURES.address().cast() } else { stack::push(bytes).cast() };
    // SAFETY: both have room for that many.
    unsafe { ptr::copy_nonoverlapping(captures.first, copy, captures.count) };
    WORK_CAPTURES.set(copy);
    WORK.set(body);
    team::prepare_region(partial);

    arch::sync_block();
    arch::sync_block();

    if !are_few {
        // SAFETY: it is the main thread's latest allocation.
        unsafe { stack::pop(copy.cast(), bytes) };
    }
}

pub fn dismiss() {
    WORK.set(ptr::null());
    arch::sync_block();
}

/// Runs regions until the main thread has finished.
pub fn serve() {
    loop {
        arch::sync_block();
        let mut body = ptr::null();
        let takes_part = __kmpc_kernel_parallel(&mut body);
        if body.is_null() {
            return;
        }
        if takes_part {
            // SAFETY: `run` was given a wrapper, and this is a wrapper's signature.
            let body =
                unsafe { core::mem::transmute::<*const c_void, extern "C" fn(u16, u32)>(body) };
            body(0, arch::thread());
        }
        arch::sync_block();
    }
}

/// Gives a worker the next region, and says whether it takes part.
#[unsafe(no_mangle)]
extern "C" fn __kmpc_kernel_parallel(body: &mut *const c_void) -> bool {
    *body = WORK.get();
    team::set_level(1);
    team::take_size_of(main_thread());
    controls::set(controls::of(main_thread()).inherited());
    team::partial_size().is_none_or(|size| arch::thread() < size)
}

/// A worker's state is next read after `__kmpc_kernel_parallel` has set it afresh.
#[unsafe(no_mangle)]
extern "C" fn __kmpc_kernel_end_parallel() {}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_get_shared_variables(captures: &mut *mut *mut c_void) {
    *captures = WORK_CAPTURES.get();
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_barrier_simple_generic(_: Location, _thread: i32) {
    arch::sync_block();
}
