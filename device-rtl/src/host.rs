//! Calls of the host, on the contract's [channel](ferry_contract::channel).
//!
//! A thread reserves the place of its whole message in one step, and waits for room as it writes.
//! The thread with the earliest place can always go on. Lanes in lock-step call one at a time, since
//! that thread might otherwise be held up by one of its own wavefront.

use core::ptr;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use ferry_contract::call::MORE;
use ferry_contract::channel::{
    Channel, Environment, Header, MAILBOXES, Mailbox, STARTS_MESSAGE, Turns, UNIT, UNIT_BYTES,
    WORDS, tag,
};

use crate::arch;
use crate::from_host::FromHost;
use crate::locks::{Lock, in_turns};

#[unsafe(export_name = "__ferry_channel")]
#[unsafe(link_section = ".ferry.host")]
static ENVIRONMENT: FromHost<Environment> = FromHost::new(Environment { channel: 0, turns: 0 });

/// The optimiser drops it from an image that never calls.
#[unsafe(export_name = "__ferry_channel_in_use")]
#[unsafe(link_section = ".ferry.private")]
static IN_USE: AtomicU32 = AtomicU32::new(0);

fn channel() -> &'static Channel {
    // SAFETY: the host has set it up for each image that has `IN_USE`.
    unsafe { &*(ENVIRONMENT.get().channel as *const Channel) }
}

fn turns() -> &'static Turns {
    // SAFETY: as above.
    unsafe { &*(ENVIRONMENT.get().turns as *const Turns) }
}

fn wait_for_host() {
    // The simulator takes a thread that watches the clock for one that is getting somewhere.
    arch::clock();
    arch::pause();
}

/// Writes the units that fall in its place, and counts them all.
pub struct Message {
    position: u64,
    end: u64,
    /// The first position that has no room yet.
    limit: u64,
}

impl Message {
    #[inline(never)]
    #[unsafe(link_section = ".ferry.called")]
    fn put(&mut self, bits: u64) {
        let position = self.position;
        self.position += 1;
        if position >= self.end {
            return;
        }
        while position >= self.limit {
            self.limit = turns().consumed.load(Relaxed) + WORDS;
            // Only the first of the waiting threads asks across the bus.
            if position == self.limit {
                turns().consumed.fetch_max(channel().consumed.load(Relaxed), Relaxed);
            }
            if position >= self.limit {
                wait_for_host();
            }
        }
        channel().word(position).store(tag(position) | bits, Relaxed);
    }

    pub fn unit(&mut self, value: u64) {
        self.put(value & UNIT);
    }

    pub fn wide(&mut self, value: u64) {
        self.put(value & u64::from(u32::MAX));
        self.put(value >> 32);
    }

    #[inline(never)]
    #[unsafe(link_section = ".ferry.called")]
    pub fn text(&mut self, text: &[u8]) {
        self.unit(text.len() as u64);
        if self.position >= self.end {
            self.position += text.len().div_ceil(UNIT_BYTES) as u64;
            return;
        }
        for bytes in text.chunks(UNIT_BYTES) {
            self.put(bytes.iter().rfold(0, |unit, &byte| unit << 8 | u64::from(byte)));
        }
    }

    /// Takes a place for the units that have been counted, and gives its position.
    #[inline(never)]
    #[unsafe(link_section = ".ferry.called")]
    fn start(&mut self, kind: u8, mailbox: Option<u8>) -> u64 {
        arch::forbid_redundant_execution();
        // SAFETY: it is a variable.
        unsafe { IN_USE.as_ptr().read_volatile() };
        let units = self.position;
        let start = turns().reserved.fetch_add(1 + units, Relaxed);
        (self.position, self.end) = (start, start + 1 + units);
        self.put(STARTS_MESSAGE | Header { kind, mailbox, units }.to_unit());
        start
    }

    #[inline(never)]
    #[unsafe(link_section = ".ferry.called")]
    fn finish(&mut self) {
        // Another thread may have shortened a string since it was measured.
        while self.position < self.end {
            self.put(0);
        }
        // So that a failure after the call does not take the message with it.
        arch::fence_system();
    }
}

fn send(kind: u8, mailbox: Option<u8>, write: impl Fn(&mut Message)) -> u64 {
    let (mut message, mut start) = (Message { position: 0, end: 0, limit: 0 }, None);
    loop {
        write(&mut message);
        if let Some(start) = start {
            message.finish();
            return start;
        }
        start = Some(message.start(kind, mailbox));
    }
}

/// Does not wait for the host to act. Gives the message's position.
pub fn post(kind: u8, write: impl Fn(&mut Message)) -> u64 {
    in_turns(ptr::null(), || send(kind, None, &write))
}

#[derive(Clone, Copy, Default)]
pub struct Reply {
    pub value: u64,
    pub address: u64,
    pub bytes: usize,
}

/// Where a reply's bytes go.
#[derive(Clone, Copy)]
pub enum Destination {
    At(*mut u8),
    /// To the address that comes with them.
    Given,
    Nowhere,
}

/// # Safety
/// The destination has room for the bytes of the reply to this message.
pub unsafe fn call(kind: u8, destination: Destination, write: impl Fn(&mut Message)) -> Reply {
    let index = (arch::block() * 37 + arch::thread()) as usize % MAILBOXES;
    in_turns(ptr::null(), || {
        let lock = Lock::at(&turns().mailbox_locks[index]);
        lock.acquire();
        let position = send(kind, Some(index as u8), &write);
        // SAFETY: the caller's contract.
        let reply = unsafe { receive(index, position, destination) };
        lock.release();
        reply
    })
}

/// Gives the reply's value if that is wanted, and else zero at once.
pub fn call_or_post(is_answered: bool, kind: u8, write: impl Fn(&mut Message)) -> u64 {
    if is_answered {
        // SAFETY: no bytes are kept.
        return unsafe { call(kind, Destination::Nowhere, write) }.value;
    }
    post(kind, write);
    0
}

/// # Safety
/// As for [`call`], and this thread has the mailbox.
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe fn receive(index: usize, position: u64, destination: Destination) -> Reply {
    let mailbox = &channel().mailboxes[index % MAILBOXES];
    let wait = |position: u64| {
        while mailbox.answered.load(Relaxed) != position + 1 {
            wait_for_host();
        }
        arch::fence_system();
    };
    wait(position);
    let [value, address, bytes] =
        [&mailbox.value, &mailbox.address, &mailbox.bytes].map(|it| it.load(Relaxed));
    let reply = Reply { value, address, bytes: bytes as usize };
    let start = match destination {
        Destination::At(start) => start,
        Destination::Given => address as *mut u8,
        Destination::Nowhere => return reply,
    };
    let mut word = 0;
    for offset in 0..reply.bytes {
        let within = offset % Mailbox::BYTES;
        if within == 0 && offset != 0 {
            wait(send(MORE, Some(index as u8), |_| {}));
        }
        word = if within.is_multiple_of(8) {
            mailbox.data[within / 8].load(Relaxed)
        } else {
            word >> 8
        };
        // SAFETY: the caller's contract.
        unsafe { start.add(offset).write(word as u8) };
    }
    reply
}
