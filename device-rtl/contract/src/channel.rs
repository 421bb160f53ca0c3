//! The one way on which kernels call the host.
//!
//! Each device has a [`Channel`] in the host's memory, where kernels only load and store, since not
//! every machine has atomics across its bus. They take turns by the [`Turns`] in the device's own.
//!
//! A call is a *message* of *units*, which have 56 bits. Each unit is a word of the ring, under a tag
//! that tells it from the word of the lap before. So no word needs a fence, a message may be longer
//! than the ring, and those behind a thread that died in mid-message can still be found.
//!
//! The first unit is a [`Header`], and [`call`](crate::call) has the rest for each kind. A number of 64
//! bits is two units, with its lower half first. A text is its length in bytes, and then the bytes,
//! lowest first, in as few units as they need.

use core::sync::atomic::{AtomicU32, AtomicU64};

/// An [`Environment`].
pub const SYMBOL: &str = "__ferry_channel";

/// An image in which no symbol's name starts with this, local ones included, never calls the host.
pub const USE_SYMBOL: &str = "__ferry_channel_in_use";

pub const UNIT_BYTES: usize = 7;
pub const UNIT: u64 = (1 << 56) - 1;
/// In the tag of a message's first word.
pub const STARTS_MESSAGE: u64 = 1 << 63;

pub const WORDS: u64 = 1 << 17;
pub const MAILBOXES: usize = 64;

/// Device addresses. Written by the host, once, when it loads an image.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Environment {
    pub channel: u64,
    pub turns: u64,
}

/// It starts as zeros.
#[repr(C)]
pub struct Channel {
    /// How many words the host has read.
    pub consumed: AtomicU64,
    _own_cache_line: [u64; 15],
    words: [AtomicU64; WORDS as usize],
    pub mailboxes: [Mailbox; MAILBOXES],
}

impl Channel {
    /// The word at a position that counts from the device's first message.
    #[inline]
    pub fn word(&self, position: u64) -> &AtomicU64 {
        &self.words[(position % WORDS) as usize]
    }
}

/// That of the word at a position, without [`STARTS_MESSAGE`]. It is never zero.
#[inline]
pub fn tag(position: u64) -> u64 {
    (64 + position / WORDS % 64) << 56
}

/// Where a thread waits for its reply: a number, an address of the device's, and any bytes.
#[repr(C)]
pub struct Mailbox {
    /// One more than the position of the message that the rest answers. It is written last.
    pub answered: AtomicU64,
    pub value: AtomicU64,
    pub address: AtomicU64,
    /// Those that are left. If they do not all fit, [`MORE`](crate::call::MORE) asks for the next.
    pub bytes: AtomicU64,
    pub data: [AtomicU64; Self::BYTES / 8],
}

impl Mailbox {
    pub const BYTES: usize = 2016;
}

/// It starts as zeros.
#[repr(C)]
pub struct Turns {
    /// Where the next message starts.
    pub reserved: AtomicU64,
    /// What a thread last saw in [`Channel::consumed`], which is slow to read.
    pub consumed: AtomicU64,
    pub mailbox_locks: [AtomicU32; MAILBOXES],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub kind: u8,
    /// `None` if the thread does not wait.
    pub mailbox: Option<u8>,
    /// Those after this one.
    pub units: u64,
}

impl Header {
    #[inline]
    pub fn to_unit(self) -> u64 {
        let mailbox = self.mailbox.map_or(0, |index| u64::from(index) + 1);
        self.units << 16 | mailbox << 8 | u64::from(self.kind)
    }

    pub fn from_unit(unit: u64) -> Self {
        Self { kind: unit as u8, mailbox: ((unit >> 8) as u8).checked_sub(1), units: unit >> 16 }
    }
}
