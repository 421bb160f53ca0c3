//! Warnings, errors, and stopping the program.

use std::fmt::Display;
use std::io::Write;

use parking_lot::ReentrantMutex;

use crate::error::Error;

/// Writes to standard error in one piece, so that threads and ranks do not interleave.
pub fn print(message: impl Display) {
    // There is nowhere to report that reporting failed.
    let _ = std::io::stderr().write_all(format!("{message}\n").as_bytes());
}

pub fn warn(message: impl Display) {
    print(format_args!("omptarget warning: {message}"));
}

pub fn error(error: &Error) {
    print(format_args!("omptarget error: {error}"));
}

/// Ends the program with status 1, after its own buffered output and then one message.
///
/// Exit handlers do not run: they might offload again, or wait for a thread that never returns.
pub fn stop(cause: &Error) -> ! {
    // Other threads that fail, most likely for the same reason, wait here for the end.
    static FIRST: ReentrantMutex<()> = ReentrantMutex::new(());
    let _first = FIRST.lock();
    // SAFETY: null means every open stream.
    unsafe { libc::fflush(std::ptr::null_mut()) };
    error(cause);
    // SAFETY: it takes any status.
    unsafe { libc::_exit(1) }
}

/// Makes plugins' warnings ours, and a panic on any thread a failure like any other.
pub fn route_logs_and_panics() {
    if log::set_logger(&PluginWarnings).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
    std::panic::set_hook(Box::new(|panic| {
        let cause = panic.to_string().replace('\n', " ");
        stop(&Error::new(format!("Ferry {cause}")).note("This is a bug in Ferry."))
    }));
}

struct PluginWarnings;

impl log::Log for PluginWarnings {
    fn enabled(&self, metadata: &log::Metadata<'_>) -> bool {
        metadata.level() <= log::Level::Warn
    }

    fn log(&self, record: &log::Record<'_>) {
        warn(record.args());
    }

    fn flush(&self) {}
}
