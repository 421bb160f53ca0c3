//! Ranges of host memory.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostRange {
    pub start: usize,
    pub end: usize,
}

pub const POINTER_BYTES: usize = size_of::<usize>();

impl HostRange {
    /// `None` if no object can be that large, or lie there.
    pub fn new(start: usize, bytes: usize) -> Option<Self> {
        let end = start.checked_add(bytes).filter(|_| bytes <= isize::MAX as usize)?;
        Some(Self { start, end })
    }

    /// The empty range at `address`, as of a zero-length array section.
    pub fn at(address: usize) -> Self {
        Self { start: address, end: address }
    }

    pub fn of_pointer(address: usize) -> Self {
        Self { start: address, end: address.saturating_add(POINTER_BYTES) }
    }

    pub fn len(self) -> usize {
        self.end - self.start
    }

    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    pub fn contains(self, other: Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    /// In order, each but the last with `bytes`.
    pub fn parts(self, bytes: usize) -> impl Iterator<Item = Self> {
        let part = move |start: usize| Self { start, end: self.end.min(start + bytes) };
        (self.start..self.end).step_by(bytes).map(part)
    }

    pub fn intersection(self, other: Self) -> Self {
        let start = self.start.max(other.start);
        Self { start, end: self.end.min(other.end).max(start) }
    }
}

impl fmt::Display for HostRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}..{:#x} ({})", self.start, self.end, size(self.len()))
    }
}

/// A size for people to read.
pub fn size(bytes: usize) -> impl fmt::Display {
    bytesize::ByteSize(bytes as u64)
}
