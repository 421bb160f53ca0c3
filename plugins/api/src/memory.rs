//! Addresses and shapes of memory.

use std::ops::Range;
use std::{fmt, ops};

/// Every allocation starts at a multiple of this.
pub const ALLOCATION_ALIGNMENT: usize = 256;

/// That of the addresses at which NVIDIA's driver puts managed memory.
pub const MANAGED_ALIGNMENT: usize = 32 << 20;

/// What memory holds that nothing has written, where Ferry has a say. It is huge as an integer of any
/// width and as a float, and is no address, so that using it shows.
pub const GARBAGE: u8 = 0x7b;

/// The checker fills new mapped data with this word, at addresses that are multiples of its size. It is a
/// large negative number of any type, and no address.
pub const UNWRITTEN: [u8; 4] = [0x9e, 0xa1, 0xc7, 0xcb];

/// An address as a kernel sees it. The host must not read through it.
#[repr(transparent)]
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DeviceAddress(pub u64);

impl ops::Add<usize> for DeviceAddress {
    type Output = Self;

    fn add(self, bytes: usize) -> Self {
        Self(self.0.wrapping_add(bytes as u64))
    }
}

impl fmt::Debug for DeviceAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    Device,
    /// Host memory that kernels can use at the same address.
    Pinned,
    /// Memory that moves to whichever side uses it.
    Managed,
}

/// One end of a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Host(*mut u8),
    /// On the queue's device, or on another device of the same plugin.
    Device(DeviceAddress),
}

impl ops::Add<usize> for Place {
    type Output = Self;

    fn add(self, bytes: usize) -> Self {
        match self {
            Self::Host(pointer) => Self::Host(pointer.wrapping_add(bytes)),
            Self::Device(address) => Self::Device(address + bytes),
        }
    }
}

/// One of several small copies between [`MemoryKind::Pinned`] memory and the device.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub pinned: *mut u8,
    pub device: DeviceAddress,
    pub bytes: usize,
}

/// Each gives where the bytes go, and where they come from.
impl Piece {
    pub fn to_device(&self) -> [Place; 2] {
        [Place::Device(self.device), Place::Host(self.pinned)]
    }

    pub fn to_host(&self) -> [Place; 2] {
        [Place::Host(self.pinned), Place::Device(self.device)]
    }
}

// SAFETY: pinned memory belongs to no thread.
unsafe impl Send for Piece {}

/// The extent of a copy of up to three dimensions.
#[derive(Clone, Copy, Debug)]
pub struct Rect {
    pub row_bytes: usize,
    pub rows: usize,
    pub slices: usize,
}

/// Where a [`Rect`] lies in a larger array.
#[derive(Clone, Copy, Debug)]
pub struct RectSide {
    pub start: Place,
    /// Bytes from one row to the next. At least [`Rect::row_bytes`].
    pub row_pitch: usize,
    /// Rows from one slice to the next. At least [`Rect::rows`].
    pub slice_rows: usize,
}

impl RectSide {
    pub fn row(&self, slice: usize, row: usize) -> Place {
        self.start + (slice * self.slice_rows + row) * self.row_pitch
    }
}

/// The whole pages that hold the ranges, which ascend. Those that touch are joined.
pub fn pages_of(ranges: &[Range<u64>], page_bytes: u64) -> Vec<Range<u64>> {
    let widen =
        |it: &Range<u64>| it.start / page_bytes * page_bytes..it.end.next_multiple_of(page_bytes);
    let mut pages = Vec::from_iter(ranges.iter().map(widen));
    pages.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = next.end;
        }
        touches
    });
    pages
}
