//! The memory that kernels may use.

use std::alloc::{self, Layout};
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use ferry_plugin_api::{ALLOCATION_ALIGNMENT, GARBAGE, MemoryKind, pages_of};
use parking_lot::RwLock;

use ferry_sim_abi::Span;

const PAGE_BYTES: u64 = 4096;

/// A larger allocation is left untouched, so that it costs only the pages that get used.
const LARGEST_FILLED: u64 = 64 << 20;

/// This much of what was freed last is not used again, so that a stale pointer into it is caught.
const QUARANTINE_BYTES: u64 = 32 << 20;
const QUARANTINE_SPANS: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Allocated(MemoryKind),
    /// By `malloc` in a kernel.
    Heap,
    /// The program's own memory, pinned.
    Pinned,
    Global,
    /// The program's own memory, made managed.
    Placed,
    /// Device memory at an address that the caller chose.
    Restored,
}

pub struct Memory {
    heap_limit: u64,
    limit: u64,
    state: RwLock<State>,
}

#[derive(Default)]
struct State {
    /// By their starts.
    regions: BTreeMap<u64, (Span, Origin)>,
    /// These may hold some of the above, as the process's heap does.
    pinned: BTreeMap<u64, Span>,
    heap_bytes: u64,
    allocated_bytes: u64,
    /// The oldest first.
    quarantine: VecDeque<(Span, Layout)>,
    quarantined_bytes: u64,
}

impl State {
    fn used(&mut self, origin: Origin) -> &mut u64 {
        if origin == Origin::Heap { &mut self.heap_bytes } else { &mut self.allocated_bytes }
    }

    fn shrink_quarantine(&mut self, bytes: u64) {
        while (self.quarantined_bytes > bytes || self.quarantine.len() > QUARANTINE_SPANS)
            && let Some((span, layout)) = self.quarantine.pop_front()
        {
            self.quarantined_bytes -= span.bytes;
            // SAFETY: `allocate` made it with this layout, and it has been freed.
            unsafe { alloc::dealloc(span.start as *mut u8, layout) };
        }
    }
}

fn layout(bytes: u64, origin: Origin) -> Option<Layout> {
    let alignment = if origin == Origin::Heap { 16 } else { ALLOCATION_ALIGNMENT };
    Layout::from_size_align(bytes as usize, alignment).ok().filter(|layout| layout.size() > 0)
}

/// The device has as much memory as the machine.
pub fn machine_bytes() -> u64 {
    // SAFETY: sysconf has no preconditions.
    unsafe { (libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE)) as u64 }
}

impl Memory {
    pub fn new(heap_limit: u64, limit: Option<u64>) -> Self {
        Self { heap_limit, limit: limit.unwrap_or_else(machine_bytes), state: RwLock::default() }
    }

    /// Managed memory takes none, as if it had not moved yet.
    pub fn free_bytes(&self) -> u64 {
        let state = self.state.read();
        let managed =
            state.regions.values().filter(|it| it.1 == Origin::Allocated(MemoryKind::Managed));
        self.limit - state.allocated_bytes + managed.map(|it| it.0.bytes).sum::<u64>()
    }

    pub fn allocate(&self, bytes: u64, origin: Origin) -> Option<u64> {
        let layout = layout(bytes, origin)?;
        let limit = if origin == Origin::Heap { self.heap_limit } else { self.limit };
        let mut state = self.state.write();
        let used = state.used(origin).checked_add(bytes).filter(|&used| used <= limit)?;
        // SAFETY: the layout's size is not zero.
        let start = std::ptr::NonNull::new(unsafe { alloc::alloc(layout) })?.as_ptr() as u64;
        *state.used(origin) = used;
        state.regions.insert(start, (Span { start, bytes }, origin));
        drop(state);
        if bytes <= LARGEST_FILLED {
            // SAFETY: it has that many bytes, and nobody has its address yet.
            unsafe { (start as *mut u8).write_bytes(GARBAGE, bytes as usize) };
        }
        Some(start)
    }

    /// For good. Says whether the addresses were free.
    pub fn allocate_at(&self, ranges: &[Range<u64>]) -> bool {
        let map = |pages: &Range<u64>| {
            let (start, bytes) =
                (pages.start as *mut libc::c_void, (pages.end - pages.start) as usize);
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED_NOREPLACE;
            // SAFETY: it takes only addresses that are free.
            unsafe {
                libc::mmap(start, bytes, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) == start
            }
        };
        let is_free = pages_of(ranges, PAGE_BYTES).iter().all(map);
        for range in ranges.iter().filter(|_| is_free) {
            self.admit(
                Span { start: range.start, bytes: range.end - range.start },
                Origin::Restored,
            );
        }
        is_free
    }

    /// Whether [`Memory::allocate`] had given out `start` for this origin.
    ///
    /// # Safety
    /// Nothing uses the memory any more, and `origin` is one that is allocated here.
    pub unsafe fn free(&self, start: u64, origin: Origin) -> bool {
        let mut state = self.state.write();
        let found = state.regions.get(&start).filter(|region| region.1 == origin);
        let Some(layout) = found.and_then(|(span, _)| layout(span.bytes, origin)) else {
            return false;
        };
        state.regions.remove(&start);
        let bytes = layout.size() as u64;
        *state.used(origin) -= bytes;
        state.quarantine.push_back((Span { start, bytes }, layout));
        state.quarantined_bytes += bytes;
        state.shrink_quarantine(QUARANTINE_BYTES);
        true
    }

    /// The allocation that held `address`, if it was freed not long ago.
    pub fn lately_freed(&self, address: u64) -> Option<Span> {
        let state = self.state.read();
        state.quarantine.iter().map(|&(span, _)| span).find(|span| span.holds(address, 1))
    }

    /// Lets kernels use memory that belongs to someone else.
    pub fn admit(&self, span: Span, origin: Origin) {
        self.state.write().regions.insert(span.start, (span, origin));
    }

    pub fn withdraw(&self, start: u64) {
        self.state.write().regions.remove(&start);
    }

    /// Refuses a range that overlaps another, as drivers do.
    pub fn pin(&self, span: Span) -> bool {
        let pinned = &mut self.state.write().pinned;
        let is_free =
            pinned.range(..span.end()).next_back().is_none_or(|it| it.1.end() <= span.start);
        is_free && pinned.insert(span.start, span).is_none()
    }

    pub fn unpin(&self, start: u64) {
        self.state.write().pinned.remove(&start);
    }

    /// The region that holds `address`, or else the last that starts before it.
    pub fn nearest(&self, address: u64) -> Option<(Span, Origin)> {
        let state = self.state.read();
        let region = state.regions.range(..=address).next_back().map(|(_, region)| *region);
        let pinned =
            state.pinned.range(..=address).next_back().map(|(_, &it)| (it, Origin::Pinned));
        let rank = |(span, origin): &(Span, Origin)| {
            (span.holds(address, 1), span.start, *origin != Origin::Pinned)
        };
        region.into_iter().chain(pinned).max_by_key(rank)
    }

    /// A kernel's access may run from one pinned range into the next.
    pub fn usable_around(&self, address: u64) -> Option<Span> {
        let (mut span, origin) = self.nearest(address)?;
        let state = self.state.read();
        while let Some(next) = state.pinned.get(&span.end()).filter(|_| origin == Origin::Pinned) {
            span.bytes += next.bytes;
        }
        Some(span)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let regions = self.state.get_mut().regions.clone();
        for (span, origin) in regions.into_values() {
            if matches!(origin, Origin::Allocated(_) | Origin::Heap) {
                // SAFETY: the device is gone, and with it all that could use its memory.
                unsafe { self.free(span.start, origin) };
            }
        }
        self.state.get_mut().shrink_quarantine(0);
    }
}
