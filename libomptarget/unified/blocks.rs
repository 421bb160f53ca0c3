//! Ferry's own blocks, and how to know them from glibc's.

use ferry_process::fork::this_thread;
use ferry_process::pages::PAGE_BYTES;

use crate::areas::{self, Kind};
use crate::lock::Lock;
use crate::pool::{GRAIN, Pool};

/// From here on a block is an area, and goes back to the system when it is freed, as glibc's does.
const WHOLE_AREA_BYTES: usize = 32 << 20;

/// A warp reads an array fastest if that starts at a multiple of this.
const ARRAY_ALIGNMENT: usize = 256;

const KINDS: [Kind; 3] = [Kind::Managed, Kind::Early, Kind::Host];
/// Of each kind, so that threads seldom meet.
const SHARE_BITS: u32 = 4;
const COUNT: usize = KINDS.len() << SHARE_BITS;

pub static POOLS: [Lock<Option<Box<Pool>>>; COUNT] = [const { Lock::new(None) }; _];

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
    fn pool(self) -> Option<&'static Lock<Option<Box<Pool>>>> {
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
            let lead = 1 << (self.facts & 0xff);
            let (first, all) = (self.start.sub(lead), lead + self.bytes());
            match self.pool() {
                Some(pool) => {
                    _ = pool.with(|pool| pool.as_mut().map(|it| it.give_back(first, all)))
                }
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
    let bytes = bytes.checked_next_multiple_of(GRAIN)?;
    let all = bytes.checked_add(lead).filter(|all| all.leading_zeros() >= 16)?;
    let (first, pool, is_zeroed) = if all < WHOLE_AREA_BYTES {
        let share = this_thread().wrapping_mul(GOLDEN_RATIO) >> (usize::BITS - SHARE_BITS);
        let index = (kind as usize) << SHARE_BITS | share;
        let first =
            POOLS[index].with(|it| it.get_or_insert_with(|| Pool::new(kind)).take(all, lead));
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
