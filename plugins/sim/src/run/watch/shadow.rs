//! The last accesses to each four bytes of memory.

use rustc_hash::FxHashMap;

pub const CELL_BYTES: u64 = 4;
const PAGE_CELLS: usize = 256;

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
    /// A bit for each of the cell's bytes.
    pub const BYTES_SHIFT: u16 = 10;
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

#[derive(Clone, Copy, Default)]
pub struct Cell {
    pub write: Stamp,
    /// The oldest that no later one is known to follow, and the latest of the rest.
    pub reads: [Stamp; 2],
}

#[derive(Default)]
pub struct Shadow {
    places: FxHashMap<u64, usize>,
    pages: Vec<[Cell; PAGE_CELLS]>,
}

impl Shadow {
    #[inline]
    pub fn cell(&mut self, number: u64) -> &mut Cell {
        let place = *self.places.entry(number / PAGE_CELLS as u64).or_insert_with(|| {
            self.pages.push([Cell::default(); _]);
            self.pages.len() - 1
        });
        &mut self.pages[place][number as usize % PAGE_CELLS]
    }

    pub fn clear(&mut self) {
        self.places.clear();
        self.pages.clear();
    }

    pub fn forget(&mut self, start: u64, bytes: u64) {
        for number in start / CELL_BYTES..(start + bytes).div_ceil(CELL_BYTES) {
            if self.places.contains_key(&(number / PAGE_CELLS as u64)) {
                *self.cell(number) = Cell::default();
            }
        }
    }
}
