//! The part of C's library that kernels use, with what glibc's headers turn its calls into.

mod arguments;
mod atomics;
mod characters;
mod numbers;
pub mod output;
mod sorting;
pub mod strings;

use core::ffi::c_char;

use crate::failure::{assertion_failed, stop_with_number};

#[unsafe(no_mangle)]
unsafe extern "C" fn __assert_fail(
    expression: *const c_char,
    file: *const c_char,
    line: u32,
    _function: *const c_char,
) -> ! {
    // SAFETY: `assert` passes C strings.
    unsafe { assertion_failed(expression, file, line) }
}

#[unsafe(no_mangle)]
extern "C" fn abort() -> ! {
    stop_with_number(c"abort() was called\n", 0)
}

#[unsafe(no_mangle)]
extern "C" fn exit(status: i32) -> ! {
    stop_with_number(c"exit(%ld) was called\n", status as usize)
}
