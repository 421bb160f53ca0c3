//! The blocks that are present on one device, and the pointers that are attached in them.

use std::collections::{BTreeSet, VecDeque};

use ferry_plugin_api::DeviceAddress;
use ferry_terms::address::HostRange;
use ferry_terms::source::Names;

use crate::attachments::Attachments;
use crate::block::{Block, Planned, Storage};
use crate::blocks::{Blocks, Search};
use crate::changes::{BlockView, Change};
use crate::clauses::{Lookup, MapItem};
use crate::memory::Memory;
use crate::plan::Plan;

/// How many unmapped blocks are remembered, to explain a kernel that uses a stale pointer.
const REMEMBERED: usize = 64;

#[derive(Default)]
pub struct Table {
    pub(crate) blocks: Blocks,
    pub(crate) attachments: Attachments,
    /// `(base, start)` of each block whose base lies before it, as in `map(a[10:5])`.
    distant_bases: BTreeSet<(usize, usize)>,
    /// The greatest distance that there has been between the two.
    longest_reach: usize,
    /// Counts the times that the table or its data may have changed.
    pub(crate) pass: u64,
    /// Of the blocks created after this pass, only the runtime knows the device address.
    exposed_in: u64,
    /// Of those created after this pass, the program's host code has had no address.
    escaped_in: u64,
    pub names: Names,
    /// The oldest first.
    unmapped: VecDeque<BlockView>,
}

impl Table {
    /// Lets a pointer from `item`'s base on lead to the block that has it.
    pub(crate) fn extend_to_base(&mut self, item: &MapItem) {
        let Some(block) = self.blocks.next_mut(&mut Search::new(item.range)) else { return };
        if item.base < block.lowest_base && !item.range.is_empty() {
            self.distant_bases.remove(&(block.lowest_base, block.range.start));
            self.distant_bases.insert((item.base, block.range.start));
            self.longest_reach = self.longest_reach.max(block.range.start - item.base);
            block.lowest_base = item.base;
        }
    }

    pub(crate) fn remove(&mut self, start: usize) -> Option<Block> {
        let block = self.blocks.remove(start)?;
        let Block { range, lowest_base: base, .. } = block;
        if self.unmapped.len() == REMEMBERED {
            self.unmapped.pop_front();
        }
        self.unmapped.push_back(block.view());
        if base < start {
            self.distant_bases.remove(&(base, start));
        }
        if !self.attachments.0.is_empty() {
            self.attachments.0.extract_if(range.start..range.end, |_, _| true).for_each(drop);
        }
        Some(block)
    }

    /// The block that a pointer leads to.
    ///
    /// After `map(a[10:5])`, that is this block for a pointer into it, and failing that for one from
    /// `a` on: the specification's mapped and extended address ranges.
    pub(crate) fn find(&self, lookup: Lookup) -> Option<&Block> {
        let inside = self.blocks.overlapping(lookup.range).last();
        if inside.is_some() || !lookup.range.is_empty() {
            return inside;
        }
        let address = lookup.range.start;
        let last = address.checked_sub(1).filter(|_| lookup.may_be_end);
        if let Some(ended) = last.and_then(|it| self.blocks.holding(HostRange::at(it))) {
            return Some(ended);
        }
        // The nearest base may be that of a section which has ended, inside another's reach.
        let reach = (address.saturating_sub(self.longest_reach), 0)..=(address, usize::MAX);
        let &(_, start) = self.distant_bases.range(reach).rfind(|&&(_, start)| address < start)?;
        self.blocks.holding(HostRange::at(start))
    }

    /// Ends a plan's claims, once its copies have landed.
    pub(crate) fn settle(&mut self, plan: &mut Plan) {
        for index in 0..plan.claims.len() {
            let start = plan.claims[index];
            let Some(block) = self.blocks.starting_at(start) else { continue };
            block.claimed_in = 0;
            if block.is_unreferenced()
                && let Some(block) = self.remove(start)
            {
                plan.record(|| Change::Removed(block.view()));
                if let Storage::Mapped(memory) = block.storage {
                    if block.created_in <= self.escaped_in {
                        memory.escape();
                    }
                    plan.in_use.push(memory);
                }
            }
        }
        plan.claims.clear();
    }

    /// Call it before a kernel runs, or an address is given out. Either may lead MPI or a library
    /// to any block that is there, by way of attached pointers, and they read when they like.
    pub fn expose(&mut self) {
        self.exposed_in = self.pass;
    }

    /// Call it before an address is given out.
    pub fn escape(&mut self) {
        (self.exposed_in, self.escaped_in) = (self.pass, self.pass);
    }

    pub fn touches_exposed(&self, plan: &Plan) -> bool {
        plan.oldest_touched.is_some_and(|pass| pass <= self.exposed_in)
    }

    /// The device's address for a byte that is present.
    pub fn device_address(&self, host: usize) -> Planned<Option<DeviceAddress>> {
        let block = self.blocks.overlapping(HostRange::at(host)).next();
        block.map(|block| block.check_usable().map(|()| block.translate(host))).transpose()
    }

    /// The block that a pointer leads to.
    pub fn view_of(&self, lookup: Lookup) -> Option<BlockView> {
        self.find(lookup).map(Block::view)
    }

    /// In order of address.
    pub fn present(&self) -> impl Iterator<Item = BlockView> {
        self.blocks.iter().map(Block::view)
    }

    /// Keeps the memory of all that is present, whoever unmaps it.
    pub fn hold_all(&self) -> Vec<Memory> {
        let memory = |block: &Block| match &block.storage {
            Storage::Mapped(memory) => Some(memory.clone()),
            _ => None,
        };
        self.blocks.iter().filter_map(memory).collect()
    }

    /// The newest first.
    pub fn lately_unmapped(&self) -> impl Iterator<Item = BlockView> {
        self.unmapped.iter().rev().copied()
    }

    /// Records an item that an `exit` or an `update` has to leave out.
    pub(crate) fn note_if_absent(&self, item: &MapItem, plan: &mut Plan) {
        if plan.changes.is_some() && self.blocks.overlapping(item.range).next().is_none() {
            plan.record(|| Change::Absent(item.range, item.name));
        }
    }
}
