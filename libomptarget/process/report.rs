//! Warnings, errors, and stopping the program.

use std::fmt::{Display, Write as _};
use std::io::Write;
use std::sync::mpsc;
use std::time::Duration;

use parking_lot::ReentrantMutex;

use crate::rank::rank;
use crate::streams::{flush_c_streams, flush_fortran_units};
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
pub fn stop(cause: &Error, sum_up: impl FnOnce()) -> ! {
    stop_after(|| (), &[], cause, sum_up)
}

/// The same, where `salvage` adds to that output, and kernels have had `last_words`.
///
/// Exit handlers do not run: they might offload again, save stale data, or wait for a thread that
/// never returns.
pub fn stop_after(
    salvage: impl FnOnce() + Send + 'static,
    last_words: &[String],
    cause: &Error,
    sum_up: impl FnOnce(),
) -> ! {
    // Other threads that fail, most likely for the same reason, wait here for the end.
    static FIRST: ReentrantMutex<()> = ReentrantMutex::new(());
    let _first = FIRST.lock();
    let (done, flushed) = mpsc::channel();
    let flush = move || {
        salvage();
        flush_c_streams();
        flush_fortran_units();
        done.send(())
    };
    match std::thread::Builder::new().spawn(flush) {
        Ok(_) => _ = flushed.recv_timeout(PATIENCE_WITH_STREAMS),
        Err(_) => flush_c_streams(),
    }
    last_words.iter().for_each(print);
    error(cause);
    sum_up();
    exit_with_failure()
}

pub fn exit_with_failure() -> ! {
    // SAFETY: it takes any status.
    unsafe { libc::_exit(1) }
}
