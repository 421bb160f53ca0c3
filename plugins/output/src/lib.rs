//! Makes text of a kernel's `printf`, and reads the ring of images that Ferry 0.1.0 built for AMD's GPUs.
//!
//! The C library formats each conversion, and the text goes to the program's own `stdout`, in order
//! with what the host prints.

mod format;
mod ring;

pub use format::{Arguments, format};
pub use ring::Output;

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

pub fn write(text: &[u8]) {
    // SAFETY: the bytes are ours, and the stream is the C library's.
    unsafe { libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout) };
}

pub fn flush() {
    // SAFETY: the stream is the C library's.
    unsafe { libc::fflush(stdout) };
}
