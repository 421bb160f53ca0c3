//! Warnings, errors, and stopping the program.

use std::ffi::c_int;
use std::fmt::{Display, Write as _};
use std::io::Write;
use std::sync::mpsc;
use std::time::Duration;

use libloading::os::unix::Library;
use parking_lot::ReentrantMutex;

use crate::rank::rank;
use ferry_terms::error::Error;

/// A flush can wait for ever: for a full pipe, or for a Fortran unit that is in mid-statement.
const PATIENCE_WITH_STREAMS: Duration = Duration::from_secs(2);

/// Writes to standard error in one piece, so that threads and ranks do not interleave.
pub fn print(message: impl Display) {
    let mut text = String::new();
    for line in message.to_string().split('\n') {
        rank().map(|rank| write!(text, "[rank {rank}] "));
        for character in line.chars() {
            // Names come from the program, and must not steer the terminal.
            match character {
                '\t' => text.push(character),
                _ if character.is_control() => text.extend(character.escape_default()),
                _ => text.push(character),
            }
        }
        text.push('\n');
    }
    // There is nowhere to report that reporting failed.
    let _ = std::io::stderr().write_all(text.as_bytes());
}

pub fn warn(message: impl Display) {
    print(format_args!("omptarget warning: {message}"));
}

pub fn error(error: &Error) {
    print(format_args!("omptarget error: {error}"));
}

/// Ends the program with status 1, after its own buffered output and then one message.
/// `sum_up` comes last.
///
/// Exit handlers do not run: they might offload again, save stale data, or wait for a thread that
/// never returns.
pub fn stop(cause: &Error, sum_up: impl FnOnce()) -> ! {
    // Other threads that fail, most likely for the same reason, wait here for the end.
    static FIRST: ReentrantMutex<()> = ReentrantMutex::new(());
    let _first = FIRST.lock();
    let (done, flushed) = mpsc::channel();
    let flush = move || {
        flush_c_streams();
        flush_fortran_units();
        done.send(())
    };
    match std::thread::Builder::new().spawn(flush) {
        Ok(_) => _ = flushed.recv_timeout(PATIENCE_WITH_STREAMS),
        Err(_) => flush_c_streams(),
    }
    error(cause);
    sum_up();
    exit_with_failure()
}

unsafe extern "C" {
    static stdout: *mut libc::FILE;
    fn _IO_list_lock();
    fn _IO_list_unlock();
    fn _IO_iter_begin() -> *mut libc::FILE;
    fn _IO_iter_next(stream: *mut libc::FILE) -> *mut libc::FILE;
    fn __fpending(stream: *mut libc::FILE) -> usize;
}

/// So that a report comes after it.
pub fn flush_the_programs_output() {
    // SAFETY: C's standard output lasts as long as the process.
    unsafe { libc::fflush(stdout) };
}

/// `fflush(NULL)` would wait for any thread that is blocked in a read, as would a recent `fcloseall`.
fn flush_c_streams() {
    flush_the_programs_output();
    // SAFETY: glibc's list ends in null, and no stream leaves it while it is locked.
    unsafe {
        _IO_list_lock();
        let mut stream = _IO_iter_begin();
        while !stream.is_null() {
            if __fpending(stream) != 0 {
                libc::fflush(stream);
            }
            stream = _IO_iter_next(stream);
        }
        _IO_list_unlock();
    }
}

/// flang's runtime is part of the program, which exports this function if `ferry fc` linked it.
fn flush_fortran_units() {
    const ALL_UNITS: c_int = -1;
    // SAFETY: that is the function's signature.
    unsafe {
        if let Ok(flush) = Library::this().get::<unsafe extern "C" fn(c_int)>("_FortranAFlush") {
            flush(ALL_UNITS);
        }
    }
}

pub fn exit_with_failure() -> ! {
    // SAFETY: it takes any status.
    unsafe { libc::_exit(1) }
}
