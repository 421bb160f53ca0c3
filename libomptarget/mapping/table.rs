//! The blocks that are present on one device, and the pointers that are attached in them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use ferry_plugin_api::DeviceAddress;

use super::blocks::{Blocks, Search};
use super::changes::{BlockView, Change};
use super::clauses::{Lookup, MapItem, Modifiers};
use super::layout::Memory;
use super::plan::{Plan, Source, Transfer};
use crate::address::{HostRange, POINTER_BYTES};
use crate::error::Error;
use crate::source::{PastSite, Text};

/// How many unmapped blocks are remembered, to explain a kernel that uses a stale pointer.
const REMEMBERED: usize = 64;

/// Why a construct could not be planned.
pub enum Obstacle {
    /// Another construct has claimed a block. Nothing was changed: wait, and try again.
    Busy,
    Failed(Error),
}

impl From<Error> for Obstacle {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub type Planned<T = ()> = Result<T, Obstacle>;

pub enum Storage {
    /// The only kind whose counts move.
    Mapped(Memory),
    /// By `omp_target_associate_ptr`.
    Associated,
    /// A `declare target` variable, and the library that it came with.
    Global(usize),
    /// The same, but the device lacks it. Only a construct that uses it fails.
    MissingGlobal(usize, Error),
}

pub struct Block {
    pub range: HostRange,
    pub base: usize,
    /// The lowest base through which an item has named it.
    lowest_base: usize,
    pub device: DeviceAddress,
    pub storage: Storage,
    /// The ordinary count, and that of `ompx_hold`.
    pub counts: [u32; 2],
    /// The pass that last moved each count.
    pub moved_in: [u64; 2],
    pub created_in: u64,
    pub claimed: bool,
    pub origin: PastSite,
}

impl Block {
    pub fn new(range: HostRange, device: DeviceAddress, storage: Storage) -> Self {
        Self {
            range,
            base: range.start,
            lowest_base: range.start,
            device,
            storage,
            counts: [0; 2],
            moved_in: [0; 2],
            created_in: 0,
            claimed: false,
            origin: PastSite::default(),
        }
    }

    /// `host` may lie outside the block, as the base of a section does.
    pub fn translate(&self, host: usize) -> DeviceAddress {
        self.device + host.wrapping_sub(self.range.start)
    }

    #[inline]
    pub fn check_usable(&self) -> Planned {
        match &self.storage {
            _ if self.claimed => Err(Obstacle::Busy),
            Storage::MissingGlobal(_, cause) => Err(cause.clone().into()),
            _ => Ok(()),
        }
    }

    /// The count that `item` moves, unless this pass has moved it already or it is infinite.
    pub fn count_to_move(&mut self, item: &MapItem, pass: u64) -> Option<&mut u32> {
        let which = usize::from(item.has(Modifiers::HOLD));
        let first = std::mem::replace(&mut self.moved_in[which], pass) != pass;
        // A count that has reached the top has lost track, so it stays there.
        Some(&mut self.counts[which])
            .filter(|count| first && **count < u32::MAX)
            .filter(|_| matches!(self.storage, Storage::Mapped(_)))
    }

    pub fn is_unreferenced(&self) -> bool {
        matches!(self.storage, Storage::Mapped(_)) && self.counts == [0; 2]
    }

    pub fn claim(&mut self, plan: &mut Plan) {
        if !std::mem::replace(&mut self.claimed, true) {
            plan.claims.push(self.range.start);
        }
    }

    /// Also keeps the block's memory alive for the copy, whoever unmaps it meanwhile.
    pub fn window(&self, plan: &mut Plan) -> Window {
        plan.oldest_touched = Some(self.created_in.min(plan.oldest_touched.unwrap_or(u64::MAX)));
        let allocation = match &self.storage {
            Storage::Mapped(memory) => {
                if plan.in_use.last().is_none_or(|last| !Memory::ptr_eq(last, memory)) {
                    plan.in_use.push(memory.clone());
                }
                memory.address()
            }
            _ => self.device,
        };
        Window { range: self.range, device: self.device, allocation }
    }
}

/// A range of host memory and its copy on the device.
#[derive(Clone, Copy)]
pub struct Window {
    pub range: HostRange,
    pub device: DeviceAddress,
    pub allocation: DeviceAddress,
}

impl Window {
    pub fn transfer<H>(
        &self,
        host: H,
        part: HostRange,
        may_bridge: bool,
        name: Text,
    ) -> Transfer<H> {
        let device = self.device + (part.start - self.range.start);
        Transfer { host, device, bytes: part.len(), allocation: self.allocation, may_bridge, name }
    }
}

/// Pointers whose value on the device is not the host's, by their host address.
#[derive(Default)]
pub struct Attachments(pub BTreeMap<usize, u64>);

impl Attachments {
    pub fn within(&self, range: HostRange) -> impl Iterator<Item = (usize, u64)> {
        let from = range.start.saturating_sub(POINTER_BYTES - 1);
        self.0.range(from..range.end).map(|(&pointer, &value)| (pointer, value))
    }

    /// Calls `visit` for each piece of `range` in order, with its value if it is a pointer.
    fn split(&self, range: HostRange, mut visit: impl FnMut(HostRange, Option<u64>)) {
        let mut start = range.start;
        for (pointer, value) in self.within(range) {
            if start < pointer {
                visit(HostRange { start, end: pointer }, None);
            }
            let pointer = HostRange::of_pointer(pointer);
            visit(pointer, Some(value));
            start = pointer.end;
        }
        if start < range.end {
            visit(HostRange { start, end: range.end }, None);
        }
    }

    /// Attached pointers are written with the value that they have already, so that the pieces
    /// around them join into one copy.
    pub fn upload(
        &self,
        window: Window,
        range: HostRange,
        is_new: bool,
        name: Text,
        plan: &mut Plan,
    ) {
        self.split(range.intersection(window.range), |piece, pointer| {
            let source = pointer.map_or(Source::Host(piece.start), Source::Pointer);
            if window.range.contains(piece) {
                plan.uploads.push(window.transfer(source, piece, is_new, name));
            }
        });
    }

    pub fn download(&self, window: Window, range: HostRange, name: Text, plan: &mut Plan) {
        self.split(range.intersection(window.range), |piece, pointer| {
            if pointer.is_none() {
                plan.downloads.push(window.transfer(piece.start, piece, true, name));
            }
        });
    }
}

#[derive(Default)]
pub struct Table {
    pub(super) blocks: Blocks,
    pub(super) attachments: Attachments,
    /// `(base, start)` of each block whose base lies before it, as in `map(a[10:5])`.
    distant_bases: BTreeSet<(usize, usize)>,
    /// Counts the times that a construct has been entered or left.
    pub(super) pass: u64,
    /// Of the blocks created after this pass, only the runtime knows the device address.
    exposed_in: u64,
    /// The oldest first.
    unmapped: VecDeque<BlockView>,
}

impl Table {
    /// Lets a pointer from `item`'s base on lead to the block that has it.
    pub(super) fn extend_to_base(&mut self, item: &MapItem) {
        let Some(block) = self.blocks.next_mut(&mut Search::new(item.range)) else { return };
        if item.base < block.lowest_base && !item.range.is_empty() {
            self.distant_bases.remove(&(block.lowest_base, block.range.start));
            self.distant_bases.insert((item.base, block.range.start));
            block.lowest_base = item.base;
        }
    }

    pub(super) fn remove(&mut self, start: usize) -> Option<Block> {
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
    pub(super) fn find(&self, lookup: Lookup) -> Option<&Block> {
        let inside = self.blocks.overlapping(lookup.range).last();
        if inside.is_some() || !lookup.range.is_empty() {
            return inside;
        }
        let address = lookup.range.start;
        let last = address.checked_sub(1).filter(|_| lookup.may_be_end);
        if let Some(ended) = last.and_then(|it| self.blocks.holding(HostRange::at(it))) {
            return Some(ended);
        }
        let &(_, start) = self.distant_bases.range(..=(address, usize::MAX)).next_back()?;
        self.blocks.holding(HostRange::at(start)).filter(|_| address < start)
    }

    /// Ends a plan's claims, once its copies have landed.
    pub fn settle(&mut self, plan: &mut Plan) {
        for index in 0..plan.claims.len() {
            let start = plan.claims[index];
            let Some(block) = self.blocks.starting_at(start) else { continue };
            block.claimed = false;
            if block.is_unreferenced()
                && let Some(block) = self.remove(start)
            {
                plan.record(|| Change::Removed(block.view()));
                if let Storage::Mapped(memory) = block.storage {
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

    /// The newest first.
    pub fn lately_unmapped(&self) -> impl Iterator<Item = BlockView> {
        self.unmapped.iter().rev().copied()
    }

    /// Records an item that an `exit` or an `update` has to leave out.
    pub(super) fn note_if_absent(&self, item: &MapItem, plan: &mut Plan) {
        if plan.changes.is_some() && self.blocks.overlapping(item.range).next().is_none() {
            plan.record(|| Change::Absent(item.range, item.name));
        }
    }
}
