//! Cuts blocks from areas, and knows them from glibc's.

use std::cell::Cell;

use dlmalloc::Dlmalloc;
use ferry_process::fork::this_thread;
use ferry_process::pages::PAGE_BYTES;

use crate::areas::{self, Kind};
use crate::lock::Lock;

/// From here on a block is an area, and goes back to the system when it is freed, as glibc's does.
const WHOLE_AREA_BYTES: usize = 32 << 20;
const FIRST_AREA_BYTES: usize = 1 << 20;

/// A warp reads an array fastest if that starts at a multiple of this.
const ARRAY_ALIGNMENT: usize = 256;

const KINDS: [Kind; 3] = [Kind::Managed, Kind::Early, Kind::Host];
/// Of each kind, so that threads seldom meet.
const SHARE_BITS: u32 = 4;
const COUNT: usize = KINDS.len() << SHARE_BITS;

pub struct Source {
    kind: Kind,
    next_bytes: Cell<usize>,
}

// SAFETY: each area is new, is aligned to a page, and is never taken away.
unsafe impl dlmalloc::Allocator for Source {
    fn alloc(&self, bytes: usize) -> (*mut u8, usize, u32) {
        /// Keeps it from being joined to its neighbour, or given back.
        const EXTERN: u32 = 1;
        let usual = self.next_bytes.replace(WHOLE_AREA_BYTES.min(2 * self.next_bytes.get()));
        let (range, _) = areas::take(self.kind, bytes.max(usual)).unwrap_or_default();
        (range.start as *mut u8, range.len(), EXTERN)
    }

    fn remap(&self, _: *mut u8, _: usize, _: usize, _: bool) -> *mut u8 {
        std::ptr::null_mut()
    }

    fn free_part(&self, _: *mut u8, _: usize, _: usize) -> bool {
        false
    }

    fn free(&self, _: *mut u8, _: usize) -> bool {
        false
    }

    fn can_release_part(&self, _: u32) -> bool {
        false
    }

    fn allocates_zeros(&self) -> bool {
        false
    }

    fn page_size(&self) -> usize {
        PAGE_BYTES
    }
}

pub static POOLS: [Lock<Option<Dlmalloc<Source>>>; COUNT] = [const { Lock::new(None) }; _];

/// It comes just before a block, where glibc has the size of its own.
#[repr(C)]
#[derive(Clone, Copy)]
struct Header {
    /// The size, above a byte for the pool and one for the logarithm of the distance from the start.
    facts: usize,
    seal: usize,
}

/// No size looks like it.
fn seal(block: *mut u8) -> usize {
    0xfe44_7a11_0c00_0000 ^ block.addr()
}

#[derive(Clone, Copy)]
pub struct Block {
    start: *mut u8,
    facts: usize,
}

impl Block {
    /// # Safety
    /// `start` is that of a live block, of Ferry's or of glibc's.
    #[inline]
    pub unsafe fn at(start: *mut u8) -> Option<Self> {
        // SAFETY: both kinds have a word before them, and Ferry's has two.
        unsafe {
            let header = start.cast::<Header>().sub(1);
            ((*header).seal == seal(start)).then(|| Self { start, facts: (*header).facts })
        }
    }

    pub fn bytes(self) -> usize {
        self.facts >> 16
    }

    #[inline]
    fn pool(self) -> Option<&'static Lock<Option<Dlmalloc<Source>>>> {
        POOLS.get(self.facts >> 8 & 0xff)
    }

    #[inline]
    pub fn is_whole_area(self) -> bool {
        self.pool().is_none()
    }

    /// # Safety
    /// Nothing uses it any more. For a whole area, no thread is pinning areas.
    #[inline]
    pub unsafe fn free(self) {
        // SAFETY: the caller's contract, and `allocate` wrote the facts.
        unsafe {
            (*self.start.cast::<Header>().sub(1)).seal = 0;
            let first = self.start.sub(1 << (self.facts & 0xff));
            match self.pool() {
                Some(pool) => _ = pool.with(|pool| pool.as_mut().map(|it| it.c_free(first))),
                None => areas::give_back(first.addr()),
            }
        }
    }
}

/// `alignment` is a power of two. Says too whether the block holds zeros.
#[inline]
pub fn allocate(kind: Kind, bytes: usize, alignment: usize) -> Option<(*mut u8, bool)> {
    const GOLDEN_RATIO: usize = 0x9e37_79b9_7f4a_7c15;
    let lead =
        alignment.max(if bytes < PAGE_BYTES { size_of::<Header>() } else { ARRAY_ALIGNMENT });
    let all = bytes.checked_add(lead).filter(|all| all.leading_zeros() >= 16)?;
    let (first, pool, is_zeroed) = if all < WHOLE_AREA_BYTES {
        let share = this_thread().wrapping_mul(GOLDEN_RATIO) >> (usize::BITS - SHARE_BITS);
        let index = (kind as usize) << SHARE_BITS | share;
        let new =
            || Dlmalloc::new_with_allocator(Source { kind, next_bytes: FIRST_AREA_BYTES.into() });
        // SAFETY: the alignment is a power of two.
        let first =
            POOLS[index].with(|it| unsafe { it.get_or_insert_with(new).c_memalign(lead, all) });
        (std::ptr::NonNull::new(first)?.as_ptr(), index, false)
    } else {
        let (area, is_zeroed) = areas::take(kind, all + lead - size_of::<Header>())?;
        (area.start.next_multiple_of(lead) as *mut u8, COUNT, is_zeroed)
    };
    let start = first.wrapping_add(lead);
    let facts = bytes << 16 | pool << 8 | lead.ilog2() as usize;
    // SAFETY: there is room for it before the block.
    unsafe { start.cast::<Header>().sub(1).write(Header { facts, seal: seal(start) }) };
    Some((start, is_zeroed))
}
