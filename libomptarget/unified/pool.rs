//! Cuts areas into pieces.

use std::cell::Cell;

use dlmalloc::Dlmalloc;
use ferry_process::pages::PAGE_BYTES;

use crate::areas::{self, Kind};

const FIRST_AREA_BYTES: usize = 1 << 20;
const LARGEST_AREA_BYTES: usize = 32 << 20;

/// Sizes and alignments are multiples of this.
pub const GRAIN: usize = 16;

/// A program mostly asks again for the small sizes that it has just freed.
const KEPT_SIZES: usize = 64;
const KEPT_OF_EACH: usize = 8;

struct Source {
    kind: Kind,
    next_bytes: Cell<usize>,
}

// SAFETY: each area is new, is aligned to a page, and is never taken away.
unsafe impl dlmalloc::Allocator for Source {
    fn alloc(&self, bytes: usize) -> (*mut u8, usize, u32) {
        /// Keeps it from being joined to its neighbour, or given back.
        const EXTERN: u32 = 1;
        let usual = self.next_bytes.replace(LARGEST_AREA_BYTES.min(2 * self.next_bytes.get()));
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

pub struct Pool {
    pieces: Dlmalloc<Source>,
    /// By their size in grains: how many there are, and their addresses.
    kept: [(usize, [usize; KEPT_OF_EACH]); KEPT_SIZES],
}

impl Pool {
    #[cold]
    pub fn new(kind: Kind) -> Box<Self> {
        let pieces =
            Dlmalloc::new_with_allocator(Source { kind, next_bytes: FIRST_AREA_BYTES.into() });
        Box::new(Self { pieces, kept: [Default::default(); _] })
    }

    /// `alignment` is a power of two. Null if there is no room.
    #[inline]
    pub fn take(&mut self, bytes: usize, alignment: usize) -> *mut u8 {
        match self.kept.get_mut(bytes / GRAIN) {
            Some((count @ 1.., addresses)) if alignment == GRAIN => {
                *count -= 1;
                addresses[*count] as *mut u8
            }
            // SAFETY: the alignment is a power of two.
            _ => unsafe { self.pieces.c_memalign(alignment, bytes) },
        }
    }

    /// # Safety
    /// It is from this pool, has that size, and is not used any more.
    #[inline]
    pub unsafe fn give_back(&mut self, piece: *mut u8, bytes: usize) {
        match self.kept.get_mut(bytes / GRAIN) {
            Some((count @ ..KEPT_OF_EACH, addresses)) => {
                addresses[*count] = piece as usize;
                *count += 1;
            }
            // SAFETY: the caller's contract.
            _ => unsafe { self.pieces.c_free(piece) },
        }
    }
}
