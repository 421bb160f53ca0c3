//! The last accesses to each cell of memory.
//!
//! Fresh memory costs more than all the checks. So a page of it has cells of eight bytes until an access
//! needs finer ones, and has room only for the kinds of access that it has seen.

use ferry_sim_abi::{Access, Span};
use parking_lot::Mutex;

use super::recent::Recent;

pub const PAGE_BYTES: u64 = 2048;

const FINE_CELL_BYTES: u64 = 4;
const COARSE_CELL_BYTES: u64 = 8;

/// Who made an access, and when. A time of zero is no access.
#[derive(Clone, Copy, Default)]
pub struct Stamp {
    pub team: u32,
    pub time: u32,
    /// The thread, and above it the flags.
    pub bits: u16,
    /// An index into the launch's list of instructions.
    pub site: u16,
}

impl Stamp {
    const THREAD: u16 = 0x3ff;
    /// A bit for each of the cell's quarters.
    const BYTES_SHIFT: u16 = 10;
    const BYTES: u16 = 0xf << Self::BYTES_SHIFT;
    pub const ATOMIC: u16 = 1 << 14;
    /// A write that left the bytes as they were.
    pub const SILENT: u16 = 1 << 15;

    pub fn thread(self) -> usize {
        (self.bits & Self::THREAD).into()
    }

    pub fn has(self, flag: u16) -> bool {
        self.bits & flag != 0
    }

    /// Whether they share a byte, and one of them is not atomic.
    pub fn meets(self, other: Self) -> bool {
        let common = self.bits & other.bits;
        common & Self::BYTES != 0 && common & Self::ATOMIC == 0
    }
}

#[derive(Clone, Copy)]
pub enum Kept {
    Write,
    /// The oldest that no later one is known to follow.
    FirstRead,
    /// The latest of the rest.
    OtherRead,
}

pub struct Page {
    cell_shift: u32,
    /// For each of [`Kept`], a stamp for each cell or else none.
    stamps: [Vec<Stamp>; 3],
}

impl Page {
    /// The cells that these bytes of it lie in, each with its part of them as a stamp's bits.
    #[inline]
    pub fn cells(&mut self, start: u64, end: u64) -> impl Iterator<Item = (usize, u16)> + use<> {
        if !(start | end).is_multiple_of(COARSE_CELL_BYTES) && self.is_coarse() {
            self.refine();
        }
        let (shift, quarter_shift) = (self.cell_shift, self.cell_shift - 2);
        (start >> shift..((end - 1) >> shift) + 1).map(move |cell| {
            let first = start.saturating_sub(cell << shift) >> quarter_shift;
            let last = ((end - (cell << shift)) >> quarter_shift).min(4);
            (cell as usize, ((1 << last) - (1 << first)) << Stamp::BYTES_SHIFT)
        })
    }

    pub fn offset_of(&self, cell: usize) -> u64 {
        (cell as u64) << self.cell_shift
    }

    fn is_coarse(&self) -> bool {
        self.cell_shift == COARSE_CELL_BYTES.ilog2()
    }

    #[cold]
    fn refine(&mut self) {
        self.cell_shift = FINE_CELL_BYTES.ilog2();
        for stamps in &mut self.stamps {
            *stamps = stamps.iter().flat_map(|&stamp| [stamp; 2]).collect();
        }
    }

    #[inline]
    pub fn get(&self, kept: Kept, cell: usize) -> Stamp {
        self.stamps[kept as usize].get(cell).copied().unwrap_or_default()
    }

    #[inline]
    pub fn set(&mut self, kept: Kept, cell: usize, stamp: Stamp) {
        let stamps = &mut self.stamps[kept as usize];
        if stamps.is_empty() {
            stamps.resize((PAGE_BYTES >> self.cell_shift) as usize, Stamp::default());
        }
        stamps[cell] = stamp;
    }
}

#[derive(Default)]
pub struct Shadow {
    places: Recent<usize>,
    pages: Vec<Page>,
}

/// The last launch's, whose pages the next is likely to need.
static SPARE: Mutex<Option<Shadow>> = Mutex::new(None);
const MOST_SPARE_PAGES: usize = 16 << 10;

impl Shadow {
    pub fn for_a_launch() -> Self {
        SPARE.lock().take().unwrap_or_default()
    }

    pub fn retire(mut self) {
        if self.pages.len() <= MOST_SPARE_PAGES {
            self.clear();
            *SPARE.lock() = Some(self);
        }
    }

    #[inline]
    pub fn page(&mut self, number: u64, access: Access) -> &mut Page {
        let place = self.places.get(number, access, || {
            let cell_shift = COARSE_CELL_BYTES.ilog2();
            self.pages.push(Page { cell_shift, stamps: Default::default() });
            self.pages.len() - 1
        });
        &mut self.pages[place]
    }

    pub fn clear(&mut self) {
        self.pages.iter_mut().flat_map(|page| &mut page.stamps).for_each(Vec::clear);
    }

    pub fn forget(&mut self, span: Span) {
        for (number, start, end) in pages_of(span) {
            let Some(page) = self.places.all.get(&number).map(|&it| &mut self.pages[it]) else {
                continue;
            };
            for (cell, _) in page.cells(start, end) {
                let stamps = page.stamps.iter_mut().filter_map(|it| it.get_mut(cell));
                stamps.for_each(|stamp| *stamp = Stamp::default());
            }
        }
    }
}

/// The number of each page, and where the span starts and ends in it.
#[inline]
pub fn pages_of(span: Span) -> impl Iterator<Item = (u64, u64, u64)> {
    (span.start / PAGE_BYTES..span.end().div_ceil(PAGE_BYTES)).map(move |number| {
        let base = number * PAGE_BYTES;
        (number, span.start.saturating_sub(base), (span.end() - base).min(PAGE_BYTES))
    })
}
