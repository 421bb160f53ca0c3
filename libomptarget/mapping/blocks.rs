//! Finds blocks by address.
//!
//! A construct asks about each of its items several times, and a program names the same items over
//! and over. So the last answer for an address is tried before the tree.

use std::cell::Cell;
use std::collections::BTreeMap;

use crate::block::Block;
use ferry_terms::address::HostRange;

const HINTS: usize = 256;

/// So many vacant ones are kept for the next blocks.
const FEW_SLOTS: usize = 4096;

/// They are disjoint.
pub struct Blocks {
    slots: Vec<Option<Block>>,
    vacant: Vec<u32>,
    by_start: BTreeMap<usize, u32>,
    hints: [Cell<u32>; HINTS],
}

impl Default for Blocks {
    fn default() -> Self {
        let hints = [const { Cell::new(0) }; HINTS];
        Self { slots: Vec::new(), vacant: Vec::new(), by_start: BTreeMap::new(), hints }
    }
}

/// The part of a range that is still to be searched, from its end down.
pub struct Search(Option<HostRange>);

impl Search {
    /// An empty range lies in the block that holds its address.
    pub fn new(range: HostRange) -> Self {
        Self(Some(HostRange { end: range.end.max(range.start.saturating_add(1)), ..range }))
    }
}

impl Blocks {
    fn hint(&self, address: usize) -> &Cell<u32> {
        const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
        &self.hints[((address as u64).wrapping_mul(GOLDEN_RATIO) >> (64 - HINTS.ilog2())) as usize]
    }

    fn range_of(&self, slot: u32) -> Option<HostRange> {
        Some(self.slots.get(slot as usize)?.as_ref()?.range)
    }

    #[inline]
    fn advance(&self, search: &mut Search) -> Option<usize> {
        let range = search.0.take()?;
        let hint = self.hint(range.start);
        if !self.range_of(hint.get()).is_some_and(|hinted| hinted.contains(range)) {
            let (&start, &slot) = self.by_start.range(..range.end).next_back()?;
            self.range_of(slot).filter(|found| found.end > range.start)?;
            search.0 = (start > range.start).then_some(HostRange { end: start, ..range });
            hint.set(slot);
        }
        Some(hint.get() as usize)
    }

    /// From the highest address down.
    #[inline]
    pub fn overlapping(&self, range: HostRange) -> impl Iterator<Item = &Block> {
        let mut search = Search::new(range);
        std::iter::from_fn(move || self.slots[self.advance(&mut search)?].as_ref())
    }

    #[inline]
    pub fn next_mut(&mut self, search: &mut Search) -> Option<&mut Block> {
        let slot = self.advance(search)?;
        self.slots[slot].as_mut()
    }

    pub fn holding(&self, range: HostRange) -> Option<&Block> {
        self.overlapping(range).next().filter(|block| block.range.contains(range))
    }

    pub fn starting_at(&mut self, start: usize) -> Option<&mut Block> {
        let block = self.next_mut(&mut Search::new(HostRange::at(start)));
        block.filter(|block| block.range.start == start)
    }

    /// In order of address.
    pub fn iter(&self) -> impl Iterator<Item = &Block> {
        self.by_start.values().filter_map(|&slot| self.slots[slot as usize].as_ref())
    }

    pub fn insert(&mut self, block: Block) {
        let slot = self.vacant.pop().unwrap_or_else(|| {
            self.slots.push(None);
            u32::try_from(self.slots.len() - 1).expect("no machine has room for so many blocks")
        });
        self.hint(block.range.start).set(slot);
        self.by_start.insert(block.range.start, slot);
        self.slots[slot as usize] = Some(block);
    }

    pub fn remove(&mut self, start: usize) -> Option<Block> {
        let slot = self.by_start.remove(&start)?;
        self.vacant.push(slot);
        let block = self.slots[slot as usize].take();
        if self.vacant.len() > FEW_SLOTS && self.vacant.len() > 3 * self.by_start.len() {
            self.compact();
        }
        block
    }

    /// A hint is checked before it is used, so none has to change.
    #[cold]
    fn compact(&mut self) {
        let mut old = std::mem::take(&mut self.slots);
        self.vacant = Vec::new();
        for slot in self.by_start.values_mut() {
            self.slots.push(old[*slot as usize].take());
            *slot = self.slots.len() as u32 - 1;
        }
    }
}
