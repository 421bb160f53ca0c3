//! Calling a parallel region's body, which takes each captured variable as a parameter.
//!
//! A capture is a pointer or an integer, so our call never has quite the body's type, and LLVM
//! inlines the body only because its OpenMP pass first turns that call into a choice among all the
//! program's bodies. If `__kmpc_parallel_60` called that choice directly, one nested region would
//! make it recursive: no kernel could inline it, and a link could take minutes. So the choice is in
//! [`call_by_count`], which LLVM can reach only after it has inlined `__kmpc_parallel_60`.

use core::ffi::c_void;
use core::mem::transmute;

use crate::arch;
use crate::failure::stop_with_number;

/// The variables that a region captures: addresses, or small values in the place of one.
#[derive(Clone, Copy)]
pub struct Captures {
    pub first: *const *mut c_void,
    pub count: usize,
}

/// A zero that LLVM knows for one only where it has inlined the caller.
///
/// It is narrower than a capture, or `nvlink` would take a call to a body for a possible recursion.
#[derive(Clone, Copy)]
pub struct LateZero(u32);

impl LateZero {
    /// From an argument that the compiler gives as a small constant.
    pub fn from_small(argument: i32) -> Self {
        Self(argument.unsigned_abs().saturating_sub(u8::MAX.into()))
    }
}

/// Never written or read. It shows the OpenMP pass which bodies can reach [`call_by_count`].
static mut POSSIBLE_BODY: *const c_void = core::ptr::null();

/// # Safety
/// `body` takes two pointers to thread numbers, and then the captures.
pub unsafe fn call(body: *const c_void, captures: Captures, zero: LateZero) {
    type CallByCount = unsafe fn(*const c_void, Captures, LateZero);
    let callee = (call_by_count as CallByCount as *const c_void).wrapping_byte_add(zero.0 as usize);
    // SAFETY: the store never runs, and the callee is `call_by_count`, which has our contract.
    unsafe {
        if zero.0 != 0 {
            POSSIBLE_BODY = body;
        }
        transmute::<*const c_void, CallByCount>(callee)(body, captures, zero);
    }
}

unsafe fn call_by_count(body: *const c_void, captures: Captures, zero: LateZero) {
    // SAFETY: nothing writes it.
    let body = if zero.0 != 0 { unsafe { POSSIBLE_BODY } } else { body };
    let (mut thread, mut bound_thread) = (arch::thread(), 0);

    // A GPU's calls must match the callee's signature, so each count has a call of its own. They
    // share their loads, since LLVM analyses all of this before it knows the count.
    // One call with spare arguments would link twice as fast, but nothing trims it at `-O0`, and
    // there it faults on NVIDIA's GPUs.
    macro_rules! calls {
        (@parameter $loaded:ident) => { *mut c_void };
        ([$($loaded:ident)*]) => {};
        ([$($loaded:ident)*] $count:literal $($larger:literal)*) => {
            if captures.count == $count {
                type Body = extern "C" fn(*mut u32, *mut u32 $(, calls!(@parameter $loaded))*);
                // SAFETY: this is the body's signature.
                let body = unsafe { transmute::<*const c_void, Body>(body) };
                return body(&mut thread, &mut bound_thread $(, $loaded)*);
            }
            // SAFETY: there are more captures than this.
            let _capture = unsafe { *captures.first.add($count) };
            calls!([$($loaded)* _capture] $($larger)*);
        };
    }
    calls!([]
        0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30
        31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57
        58 59 60 61 62 63 64
    );
    stop_with_number(
        c"a parallel region uses %lu outer variables; the limit is 64. Put some in a struct\n",
        captures.count,
    );
}
