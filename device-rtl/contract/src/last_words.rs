//! Why a kernel has stopped itself. The host reads it afterwards, so it needs no thread to listen.

use core::sync::atomic::{AtomicU8, AtomicU32, AtomicU64};

/// A `u64`, which the host sets to the device address of the device's [`LastWords`].
pub const SYMBOL: &str = "__ferry_last_words";

/// An image in which no symbol's name starts with this, local ones included, never stops itself.
pub const USE_SYMBOL: &str = "__ferry_last_words_taken";

/// In the host's memory. It starts as zeros.
#[repr(C)]
pub struct LastWords {
    /// Not zero once the rest is there.
    pub has_stopped: AtomicU64,
    pub team: AtomicU32,
    pub thread: AtomicU32,
    /// A `printf` format, each of whose conversions takes a number of 64 bits or a string.
    pub format: Text,
    pub numbers: [AtomicU64; 3],
    pub strings: [Text; 3],
}

/// It ends in a zero unless it is cut short.
pub type Text = [AtomicU8; 1000];
