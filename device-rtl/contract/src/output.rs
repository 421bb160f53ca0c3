//! How images that Ferry 0.1.0 built for AMD's GPUs print. Later ones use the [channel](crate::channel).
//!
//! Each image has a [`Ring`] in the host's memory. Kernels take room in it with a counter of their
//! own, since not every machine has atomics across its bus, and so only load and store there.
//!
//! A record is a run of words that may wrap round the ring's end:
//!
//! 1. its length in words, which is written last, and is zero until then;
//! 2. a `printf` format, as a text;
//! 3. a word for each argument that [`format`](crate::format) finds, or for a string, a text.
//!
//! A text is its length in bytes, and then the bytes, lowest first, in as few words as they need.

use core::sync::atomic::AtomicU64;

/// A `u64`, which the host sets to the device address of the image's [`Ring`].
pub const OUTPUT_SYMBOL: &str = "__ferry_output";

/// An image in which no symbol's name starts with this, local ones included, never prints.
pub const OUTPUT_USE_SYMBOL: &str = "__ferry_output_cursor";

/// It starts as zeros.
#[repr(C)]
pub struct Ring {
    /// How many words the host has read, and set to zero again, since the image was loaded.
    pub consumed: AtomicU64,
    /// Not zero once a record has found no room. The host clears it.
    pub has_overflowed: AtomicU64,
    /// Not zero once a kernel has ended itself, after the record that says why.
    pub has_stopped: AtomicU64,
    _reserved: [u64; 13],
    pub words: [AtomicU64; Self::WORDS],
}

impl Ring {
    pub const WORDS: usize = 1 << 17;

    /// The word at a position that counts from the image's first record.
    #[inline]
    pub fn word(&self, position: u64) -> &AtomicU64 {
        &self.words[position as usize % Self::WORDS]
    }
}
