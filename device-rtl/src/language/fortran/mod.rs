//! The part of flang's runtime that kernels use. flang ships it for the host only.

mod allocation;
mod arrays;
mod assignment;
#[cfg(target_arch = "amdgpu")]
mod bessel;
mod bins;
mod characters;
mod components;
mod constructors;
mod elements;
mod numbers;
mod output;
mod rearranging;
mod reductions;

use core::ffi::c_char;

use crate::failure::{Argument, stop, stop_with_number};

/// The name of the statement's file, for a function that cannot fail.
type File = *const c_char;

/// Where the statement is: a file's name, which may be null, and a line.
#[derive(Clone, Copy)]
struct Statement(*const c_char, u32);

impl Statement {
    /// # Safety
    /// `message` and the file's name are C strings.
    unsafe fn fail(self, message: *const c_char) -> ! {
        let file = if self.0.is_null() { c"unknown".as_ptr() } else { self.0 };
        let format = c"%s:%lu: %s\n".as_ptr();
        // SAFETY: the arguments are what the format asks for.
        unsafe { stop(format, file as Argument, self.1 as Argument, message as Argument) }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _FortranAReportFatalUserError(
    message: *const c_char,
    file: *const c_char,
    line: u32,
) -> ! {
    // SAFETY: flang passes C strings.
    unsafe { Statement(file, line).fail(message) }
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAStopStatement(code: i32, is_error: bool, _is_quiet: bool) -> ! {
    stop_with_number(if is_error { c"ERROR STOP %ld\n" } else { c"STOP %ld\n" }, code as usize)
}

#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe extern "C" fn _FortranAStopStatementText(
    text: *const u8,
    length: usize,
    is_error: bool,
    _is_quiet: bool,
) -> ! {
    const LONGEST: usize = 255;
    let mut terminated = [0; LONGEST + 1];
    let format = if is_error { c"ERROR STOP %s\n" } else { c"STOP %s\n" };
    // SAFETY: the text has that length, and the copy keeps its last zero.
    unsafe {
        terminated.as_mut_ptr().copy_from_nonoverlapping(text, length.min(LONGEST));
        stop(format.as_ptr(), terminated.as_ptr() as Argument, 0, 0)
    }
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAAbort() -> ! {
    stop_with_number(c"ABORT was called\n", 0)
}
