//! The device's heap: pages from the host, shared out with no lock.
//!
//! A page is free, or is cut into slots of one size, or is part of a run that holds one large
//! block. One word says which, with a bit for each slot in use, and a page whose last slot is freed
//! is free again for any size. Each request takes a ticket that names its own slot or run, so
//! threads that allocate at once seldom meet; a thread whose place is taken searches on from there.

use core::ptr;
use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ferry_contract::HeapEnvironment;

use crate::arch;
use crate::failure::{check, stop_with_number};
use crate::from_host::FromHost;

const PAGE: u64 = HeapEnvironment::PAGE_BYTES as u64;
const SMALLEST_SLOT: u64 = PAGE / 32;
const SLOT_SIZES: usize = 5;

// A page's word. The upper half is the size of the block or blocks, in units of the smallest slot.
const FREE: u64 = 0;
const SLOTS: u64 = u32::MAX as u64;

#[unsafe(export_name = "__ferry_heap")]
#[unsafe(link_section = ".ferry.host")]
static HEAP: FromHost<HeapEnvironment> =
    FromHost::new(HeapEnvironment { page_states: 0, pages: 0, page_count: 0 });

/// The next ticket for each size of slot, and for runs. They are hints, so copies need not agree,
/// and the optimiser drops them from an image that never allocates.
#[unsafe(export_name = "__ferry_heap_cursors")]
#[unsafe(link_section = ".ferry.private")]
static CURSORS: [AtomicU64; SLOT_SIZES + 1] = [const { AtomicU64::new(0) }; SLOT_SIZES + 1];

fn state(page: u64) -> &'static AtomicU64 {
    // SAFETY: the host gave each page a word, and callers stay below the page count.
    unsafe { AtomicU64::from_ptr((HEAP.get().page_states as *mut u64).add(page as usize)) }
}

fn tag(block_bytes: u64) -> u64 {
    (block_bytes / SMALLEST_SLOT) << 32
}

fn block_bytes(word: u64) -> u64 {
    (word >> 32) * SMALLEST_SLOT
}

fn release_slot(page: u64, bit: u64) {
    let word = state(page).fetch_and(!bit, Relaxed) & !bit;
    if word & SLOTS == 0 {
        // If this fails, another thread has just taken a slot, and the page stays in use.
        let _ = state(page).compare_exchange(word, FREE, Relaxed, Relaxed);
    }
}

/// Takes a slot of that size in the page, the `preferred` one if it can.
fn claim_slot(page: u64, size: u64, preferred: u64) -> Option<u64> {
    let all = SLOTS >> (32 - PAGE / size);
    let mut word = state(page).load(Relaxed);
    loop {
        let vacant = !word & all;
        if word != FREE && (word & !SLOTS != tag(size) || vacant == 0) {
            return None;
        }
        let slot = if vacant >> preferred & 1 != 0 { preferred } else { vacant.ilog2().into() };
        let bit = 1 << slot;
        if word == FREE {
            match state(page).compare_exchange(FREE, tag(size) | bit, Relaxed, Relaxed) {
                Ok(_) => return Some(slot),
                Err(now) => word = now,
            }
            continue;
        }
        word = state(page).fetch_or(bit, Relaxed);
        if word & bit == 0 {
            if word & !SLOTS == tag(size) {
                return Some(slot);
            }
            // The page was freed, and perhaps cut anew, since we looked.
            release_slot(page, bit);
            word = state(page).load(Relaxed);
        }
    }
}

/// The offset of a block of `size` bytes, a power of two below a page.
fn allocate_slot(size: u64) -> Option<u64> {
    let (pages, slots) = (HEAP.get().page_count, PAGE / size);
    let kind = (size / SMALLEST_SLOT).ilog2() as usize % SLOT_SIZES;
    let ticket = CURSORS[kind].fetch_add(1, Relaxed);
    let mut page = (ticket / slots).checked_rem(pages)?;
    for skipped in 0..pages {
        if let Some(slot) = claim_slot(page, size, ticket % slots) {
            if skipped != 0 {
                CURSORS[kind].fetch_max(ticket + skipped * slots, Relaxed);
            }
            return Some(page * PAGE + slot * size);
        }
        page = if page + 1 == pages { 0 } else { page + 1 };
    }
    None
}

fn release_run(first: u64, length: u64) {
    for page in first..first + length {
        state(page).store(FREE, Relaxed);
    }
}

/// Takes the pages, or returns one that is in use.
fn claim_run(first: u64, length: u64) -> Result<(), u64> {
    let mut run = first..first + length;
    if let Some(taken) = run.clone().rfind(|&page| state(page).load(Relaxed) != FREE) {
        return Err(taken);
    }
    // With every slot's bit set, a late `fetch_or` from `claim_slot` changes nothing.
    let word = tag(length * PAGE) | SLOTS;
    match run.find(|&page| state(page).compare_exchange(FREE, word, Relaxed, Relaxed).is_err()) {
        None => Ok(()),
        Some(taken) => {
            release_run(first, taken - first);
            Err(taken)
        }
    }
}

/// The offset of a block of `length` pages.
fn allocate_run(length: u64, alignment: u64) -> Option<u64> {
    let heap = HEAP.get();
    let starts = (heap.page_count + 1).checked_sub(length)?;
    let ticket = CURSORS[SLOT_SIZES].fetch_add(length, Relaxed);
    let mut skipped = 0;
    while skipped < starts {
        let first = (ticket + skipped).checked_rem(starts)?;
        let is_aligned = (heap.pages + first * PAGE) & (alignment - 1) == 0;
        match if is_aligned { claim_run(first, length) } else { Err(first) } {
            Ok(()) => {
                CURSORS[SLOT_SIZES].fetch_max(ticket + skipped + length, Relaxed);
                return Some(first * PAGE);
            }
            Err(taken) => skipped += (taken + 1).min(starts) - first,
        }
    }
    None
}

/// Null if the heap has no room. `alignment` is a power of two.
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
pub fn allocate(bytes: usize, alignment: usize) -> *mut u8 {
    arch::forbid_redundant_execution();
    let size = (bytes.max(alignment) as u64).max(SMALLEST_SLOT);
    let offset = if size <= PAGE / 2 {
        allocate_slot(size.next_power_of_two())
    } else {
        allocate_run((bytes as u64).div_ceil(PAGE).max(1), alignment as u64)
    };
    // With the fence in `release`, this puts the last owner's accesses before ours.
    arch::fence_device();
    offset.map_or(ptr::null_mut(), |offset| (HEAP.get().pages + offset) as *mut u8)
}

/// For memory that the program did not ask for, and so cannot check.
pub fn allocate_or_stop(bytes: usize) -> *mut u8 {
    let memory = allocate(bytes, super::ALIGNMENT);
    if memory.is_null() {
        exhausted(bytes);
    }
    memory
}

pub fn exhausted(bytes: usize) -> ! {
    let format = c"the device heap has no room for %lu more bytes. Raise LIBOMPTARGET_HEAP_SIZE\n";
    stop_with_number(format, bytes)
}

fn offset_of(memory: *mut u8) -> u64 {
    (memory as u64).wrapping_sub(HEAP.get().pages)
}

pub fn contains(memory: *mut u8) -> bool {
    offset_of(memory) / PAGE < HEAP.get().page_count
}

/// How many bytes the block has.
///
/// # Safety
/// `memory` is a live block.
pub unsafe fn capacity(memory: *mut u8) -> usize {
    block_bytes(state(offset_of(memory) / PAGE).load(Relaxed)) as usize
}

/// # Safety
/// `memory` is null or a live block, which is not used again.
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
pub unsafe fn release(memory: *mut u8) {
    arch::forbid_redundant_execution();
    if memory.is_null() {
        return;
    }
    check!(contains(memory));
    let (page, within) = (offset_of(memory) / PAGE, offset_of(memory) % PAGE);
    let word = state(page).load(Relaxed);
    let size = block_bytes(word);
    let bit = 1 << within.checked_div(size).unwrap_or(0);
    let is_allocated = word & bit != 0;
    check!(is_allocated);
    arch::fence_device();
    if size < PAGE { release_slot(page, bit) } else { release_run(page, size / PAGE) }
}
