//! The program's own C streams and Fortran units.

use std::ffi::c_int;

use libc::FILE;
use libloading::os::unix::Library;

unsafe extern "C" {
    static stdout: *mut FILE;
    static stderr: *mut FILE;
    fn _IO_list_lock();
    fn _IO_list_unlock();
    fn _IO_iter_begin() -> *mut FILE;
    fn _IO_iter_next(stream: *mut FILE) -> *mut FILE;
    fn __fpending(stream: *mut FILE) -> usize;
}

pub fn standard_output() -> *mut FILE {
    // SAFETY: it is only read.
    unsafe { stdout }
}

pub fn standard_error() -> *mut FILE {
    // SAFETY: it is only read.
    unsafe { stderr }
}

/// Goes through the open streams until `visit` says yes.
fn any(visit: impl FnMut(*mut FILE) -> bool) -> bool {
    let some = |stream: *mut FILE| (!stream.is_null()).then_some(stream);
    // SAFETY: glibc's list ends in null, and no stream leaves it while it is locked.
    unsafe {
        _IO_list_lock();
        let mut all = std::iter::successors(some(_IO_iter_begin()), |&it| some(_IO_iter_next(it)));
        let found = all.any(visit);
        _IO_list_unlock();
        found
    }
}

pub fn is_open(stream: *mut FILE) -> bool {
    any(|open| open == stream)
}

/// So that a report comes after it.
pub fn flush_the_programs_output() {
    // SAFETY: C's standard output lasts as long as the process.
    unsafe { libc::fflush(stdout) };
}

/// `fflush(NULL)` would wait for any thread that is blocked in a read, as would a recent `fcloseall`.
pub fn flush_c_streams() {
    flush_the_programs_output();
    any(|stream| {
        // SAFETY: it is open.
        unsafe { (__fpending(stream) != 0).then(|| libc::fflush(stream)) };
        false
    });
}

/// flang's runtime is part of the program, which exports this function if `ferry fc` linked it.
pub fn flush_fortran_units() {
    const ALL_UNITS: c_int = -1;
    // SAFETY: that is the function's signature.
    unsafe {
        if let Ok(flush) = Library::this().get::<unsafe extern "C" fn(c_int)>("_FortranAFlush") {
            flush(ALL_UNITS);
        }
    }
}
