//! Calling a parallel region's body, which takes each captured variable as a parameter.

use core::ffi::c_void;

use crate::arch;
use crate::failure::stop_with_number;

/// The variables that a region captures: addresses, or small values in the place of one.
#[derive(Clone, Copy)]
pub struct Captures {
    pub first: *const *mut c_void,
    pub count: usize,
}

/// # Safety
/// `body` takes two pointers to thread numbers, and then the captures.
pub unsafe fn call(body: *const c_void, captures: Captures) {
    let (mut thread, mut bound_thread) = (arch::thread(), 0);

    // A GPU's calls must match the callee's signature, so each count has a call of its own. They
    // share their loads, since LLVM analyses all of this before it knows the count.
    macro_rules! call_by_count {
        (@parameter $loaded:ident) => { *mut c_void };
        ([$($loaded:ident)*]) => {};
        ([$($loaded:ident)*] $count:literal $($larger:literal)*) => {
            if captures.count == $count {
                type Body = extern "C" fn(*mut u32, *mut u32 $(, call_by_count!(@parameter $loaded))*);
                // SAFETY: this is the body's signature.
                let body = unsafe { core::mem::transmute::<*const c_void, Body>(body) };
                return body(&mut thread, &mut bound_thread $(, $loaded)*);
            }
            // SAFETY: there are more captures than this.
            let _capture = unsafe { *captures.first.add($count) };
            call_by_count!([$($loaded)* _capture] $($larger)*);
        };
    }
    call_by_count!([]
        0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30
        31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57
        58 59 60 61 62 63 64
    );
    stop_with_number(
        c"a parallel region uses %lu outer variables; the limit is 64. Put some in a struct\n",
        captures.count,
    );
}
