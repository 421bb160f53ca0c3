//! Gathers a plan's small copies in pinned memory, so that neighbours travel as one, and so that
//! queueing a copy never waits for the device, as one from pageable memory may.

use ferry_plugin_api::{DeviceAddress, GARBAGE, Piece, Queue, Result};

use crate::pinned::Pinned;
use ferry_mapping::{Source, Transfer};

pub const BUFFER_BYTES: usize = 512 << 10;

/// Beyond this, a copy's fixed cost matters less than passing over its bytes once more.
pub const SMALL_BYTES: usize = 128 << 10;

/// Carrying this many unwanted bytes takes less time than starting another copy.
const WIDEST_GAP: usize = 4 << 10;

/// A piece lies as far past a multiple of this in the buffer as on the device.
const ALIGNMENT: usize = 16;

pub struct Staging {
    buffer: Pinned,
    used: usize,
    /// Gathered, and not yet queued. All go the same way.
    pieces: Vec<Piece>,
    /// The allocation of the last piece, and how far it may grow across a gap.
    last: (DeviceAddress, usize),
    arrivals: Vec<Arrival>,
}

/// Bytes that will be in the buffer after the next wait.
struct Arrival {
    offset: usize,
    host: usize,
    bytes: usize,
}

impl Staging {
    pub fn new(buffer: Pinned) -> Self {
        Self { buffer, used: 0, pieces: vec![], last: Default::default(), arrivals: vec![] }
    }

    pub fn has_room<H>(&self, transfers: &[Transfer<H>]) -> bool {
        self.used + transfers.iter().map(|it| WIDEST_GAP + it.bytes).sum::<usize>() <= BUFFER_BYTES
    }

    /// Gives the transfer's offset in the buffer. Transfers come in order of device address.
    fn place<H>(&mut self, transfer: &Transfer<H>) -> usize {
        let (allocation, reach) = self.last;
        self.last = (transfer.allocation, transfer.slack.min(WIDEST_GAP));
        if let Some(piece) = self.pieces.last_mut()
            && allocation == transfer.allocation
            && transfer.device <= piece.device + (piece.bytes + reach)
        {
            let piece_offset = self.used - piece.bytes;
            let within = (transfer.device.0 - piece.device.0) as usize;
            piece.bytes = piece.bytes.max(within + transfer.bytes);
            self.used = piece_offset + piece.bytes;
            return piece_offset + within;
        }
        let offset = self.used + (transfer.device.0 as usize).wrapping_sub(self.used) % ALIGNMENT;
        let (pinned, device, bytes) = (self.buffer.at(offset), transfer.device, transfer.bytes);
        self.pieces.push(Piece { pinned, device, bytes });
        self.used = offset + bytes;
        offset
    }

    /// Keeps the next transfer from joining the last, across bytes that are copied another way.
    pub fn skip(&mut self) {
        self.last = Default::default();
    }

    /// # Safety
    /// The transfer's host bytes can be read, and there is room.
    pub unsafe fn add_upload(&mut self, transfer: &Transfer<Source>) {
        let (used, offset) = (self.used, self.place(transfer));
        // SAFETY: the caller vouches for both sides. A gap must not carry earlier data.
        unsafe {
            self.buffer.at(used).write_bytes(GARBAGE, offset.saturating_sub(used));
            self.buffer.at(offset).copy_from(transfer.host.start(), transfer.bytes);
        }
    }

    pub fn add_download(&mut self, transfer: &Transfer<usize>) {
        let offset = self.place(transfer);
        self.arrivals.push(Arrival { offset, host: transfer.host, bytes: transfer.bytes });
    }

    /// # Safety
    /// The pieces' device memory stays allocated until the queue's next wait.
    pub unsafe fn send(&mut self, queue: &mut dyn Queue) -> Result<()> {
        // SAFETY: the buffer is pinned, and is not reused before `unpack`.
        let sent = unsafe {
            match (self.pieces.is_empty(), self.arrivals.is_empty()) {
                (true, _) => Ok(()),
                (false, true) => queue.scatter(&self.pieces),
                (false, false) => queue.gather(&self.pieces),
            }
        };
        self.pieces.clear();
        sent
    }

    /// # Safety
    /// The queue has been waited for, and the downloads' host bytes can be written.
    pub unsafe fn unpack(&mut self) {
        for Arrival { offset, host, bytes } in self.arrivals.drain(..) {
            // SAFETY: the caller vouches for both sides.
            unsafe { (host as *mut u8).copy_from(self.buffer.at(offset), bytes) };
        }
        self.used = 0;
    }

    /// Call it when the queue has been waited for.
    pub fn discard(&mut self) {
        self.arrivals.clear();
        self.used = 0;
    }
}
