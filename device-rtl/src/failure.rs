//! Stopping a kernel with a message.

use core::ffi::{CStr, c_char};
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::{arch, mode};

/// One of the runtime's own assertions.
///
/// It is never turned into an assumption, and its failure is safe for every thread to run, so the
/// optimiser makes the same of a kernel with it and without it.
macro_rules! check {
    ($condition:expr) => {
        if cfg!(feature = "assertions") && $crate::environment::assertions_are_on() && !$condition {
            let expression = concat!(stringify!($condition), "\0").as_ptr().cast();
            let file = concat!("device-rtl/", file!(), "\0").as_ptr().cast();
            // SAFETY: both strings end in a zero.
            unsafe { $crate::failure::assertion_failed(expression, file, line!()) }
        }
    };
}
pub(crate) use check;

/// Fits any of `%s`, `%lu` and `%ld`.
pub type Argument = usize;

/// Prints who failed and why, and ends the launch. Of many failing threads, one speaks.
///
/// # Safety
/// `format` asks for at most these arguments, in this order.
pub unsafe fn stop(format: *const c_char, a: Argument, b: Argument, c: Argument) -> ! {
    // Its number in the outermost region, without reading what a kernel could do without.
    let thread = if mode::is_generic_main_thread() { 0 } else { arch::thread() };
    // SAFETY: the same contract.
    unsafe { report(thread, format, a, b, c) };
    // Not in `report`: `ptxas` miscompiles a call between two functions that never return.
    arch::trap()
}

/// It reads none of the team's state, which a kernel would otherwise have to keep for it.
#[cold]
#[inline(never)]
#[unsafe(link_section = ".ferry.redundant")]
unsafe fn report(thread: u32, format: *const c_char, a: Argument, b: Argument, c: Argument) {
    static FAILURES: AtomicU32 = AtomicU32::new(0);
    if !arch::TRAP_ENDS_LAUNCH {
        mode::abandon_workers();
    }
    if FAILURES.fetch_add(1, Relaxed) != 0 {
        return arch::await_last_words();
    }
    // SAFETY: the first format takes two integers; the caller vouches for the second.
    unsafe {
        let place = c"omptarget device error: team %u, thread %u: ";
        arch::print_last_words(place.as_ptr(), &[arch::block(), thread]);
        arch::print_last_words(format, &[a, b, c]);
    }
    arch::announce_stop();
}

/// Stops with a message that has one `%lu` or `%ld`, or none.
pub fn stop_with_number(format: &CStr, number: usize) -> ! {
    // SAFETY: any value is a valid number.
    unsafe { stop(format.as_ptr(), number, 0, 0) }
}

/// # Safety
/// `expression` and `file` are C strings.
pub unsafe fn assertion_failed(expression: *const c_char, file: *const c_char, line: u32) -> ! {
    let format = c"%s:%lu: assertion `%s` failed\n";
    // SAFETY: the arguments are what the format asks for.
    unsafe { stop(format.as_ptr(), file as Argument, line as Argument, expression as Argument) }
}
