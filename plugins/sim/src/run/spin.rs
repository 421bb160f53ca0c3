//! Tells a thread that waits in a loop from one that works.
//!
//! A thread that reads the same value again may be waiting, and lets the others run. It is known
//! to be going nowhere only when its whole state comes round again, so a long search that keeps an
//! eye on a flag is never taken for a deadlock.

/// A thread that polls several places in turn gives way after this many polls.
const POLLS_PER_TURN: u32 = 64;

/// The longest cycle of states that is found.
const MAX_PERIOD: u32 = 1024;

/// A thread counts as circling until this many states in a row were not the one in its cycle.
const MIN_PERIOD: u32 = 32;

#[derive(Clone, Copy, Default)]
pub struct Spin {
    /// The last that it polled.
    pub address: u64,
    value: u64,
    polls: u32,
    // Brent's method: compare each state with one that is replaced ever more rarely.
    reference: u64,
    steps: u32,
    period: u32,
    pub is_circling: bool,
}

impl Spin {
    /// Whether the thread should give way before it reads `address`, or with no bytes, at a fence.
    ///
    /// # Safety
    /// The `bytes` at `address` can be read.
    pub unsafe fn poll(&mut self, address: u64, bytes: u64) -> bool {
        self.polls = self.polls % POLLS_PER_TURN + 1;
        if bytes == 0 {
            return self.polls > 1;
        }
        let value = (0..bytes.min(8)).fold(0, |value, offset| {
            // SAFETY: the caller vouches for the range. A torn value only costs a turn.
            value << 8 | u64::from(unsafe { ((address + offset) as *const u8).read_volatile() })
        });
        let repeats = (address, value) == (self.address, self.value);
        (self.address, self.value) = (address, value);
        repeats || self.polls == POLLS_PER_TURN
    }

    /// Notes the state in which the thread gave way.
    pub fn observe(&mut self, fingerprint: u64) {
        let state = fingerprint ^ self.value;
        self.steps += 1;
        if state == self.reference {
            // A thread that has left its cycle is soon found out.
            self.period = (4 * self.steps).clamp(MIN_PERIOD, MAX_PERIOD);
            (self.steps, self.is_circling) = (0, true);
        } else if self.steps > self.period {
            (self.reference, self.steps, self.is_circling) = (state, 0, false);
            self.period = (2 * self.period + 1).min(MAX_PERIOD);
        }
    }
}
