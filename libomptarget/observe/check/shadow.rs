//! A copy of a block's bytes as the host had them when they were last copied or looked at.

use rangemap::RangeSet;

use super::passes;
use ferry_terms::address::HostRange;

/// New pages cost more than the copies that fill them, so a few large buffers are used again.
const MOST_SPARE: usize = 16;
const LEAST_SPARE_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Spare(Vec<Vec<u8>>);

pub struct Shadow {
    start: usize,
    /// Untouched pages take no memory, so data that is never copied has none.
    bytes: Vec<u8>,
    /// Where `bytes` means something.
    seen: RangeSet<usize>,
    /// Of that, what was copied either way, so that the device had the same bytes then.
    copied: RangeSet<usize>,
}

/// # Safety
/// The range is the program's, and stays allocated for as long as the result is used.
pub unsafe fn host_bytes<'a>(range: HostRange) -> &'a [u8] {
    // SAFETY: the caller's contract.
    unsafe { std::slice::from_raw_parts(range.start as *const u8, range.len()) }
}

fn within(set: &RangeSet<usize>, range: HostRange) -> impl Iterator<Item = HostRange> {
    let parts = set.overlapping(range.start..range.end);
    parts.map(move |part| range.intersection(HostRange { start: part.start, end: part.end }))
}

fn gaps(set: &RangeSet<usize>, range: HostRange) -> Vec<HostRange> {
    set.gaps(&(range.start..range.end))
        .map(|gap| HostRange { start: gap.start, end: gap.end })
        .collect()
}

impl Shadow {
    pub fn new(range: HostRange, spare: &mut Spare) -> Self {
        let fitting = spare.0.iter().position(|bytes| bytes.len() == range.len());
        let bytes = fitting.map_or_else(|| vec![0; range.len()], |index| spare.0.remove(index));
        Self { start: range.start, bytes, seen: RangeSet::new(), copied: RangeSet::new() }
    }

    pub fn retire(self, spare: &mut Spare) {
        if self.bytes.len() >= LEAST_SPARE_BYTES {
            spare.0.insert(0, self.bytes);
            spare.0.truncate(MOST_SPARE);
        }
    }

    pub fn of(&self, range: HostRange) -> &[u8] {
        &self.bytes[range.start - self.start..range.end - self.start]
    }

    pub fn saw(&mut self, range: HostRange, bytes: &[u8]) {
        passes::copy(&mut self.bytes[range.start - self.start..range.end - self.start], bytes);
        self.seen.insert(range.start..range.end);
    }

    pub fn copied(&mut self, range: HostRange, bytes: &[u8]) {
        self.saw(range, bytes);
        self.copied.insert(range.start..range.end);
    }

    /// For an attached pointer, which differs between the sides on purpose.
    pub fn forget(&mut self, range: HostRange) {
        self.seen.remove(range.start..range.end);
        self.copied.remove(range.start..range.end);
    }

    pub fn seen_in(&self, range: HostRange) -> impl Iterator<Item = HostRange> {
        within(&self.seen, range)
    }

    pub fn unseen_in(&self, range: HostRange) -> Vec<HostRange> {
        gaps(&self.seen, range)
    }

    pub fn copied_in(&self, range: HostRange) -> impl Iterator<Item = HostRange> {
        within(&self.copied, range)
    }

    pub fn never_copied_in(&self, range: HostRange) -> Vec<HostRange> {
        gaps(&self.copied, range)
    }

    pub fn has_copied_all(&self, range: HostRange) -> bool {
        self.copied_in(range).next() == Some(range)
    }
}
