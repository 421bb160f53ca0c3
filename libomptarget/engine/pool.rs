//! Keeps freed device memory for the next construct, since a driver's allocator takes far longer
//! than a launch, and its `free` waits for the whole device.
//!
//! A small allocation is a slot in a chunk of equal slots. A large one, or a chunk, is a *span*
//! from the driver. Only a bounded amount of spans is kept, and none when memory runs short.
//!
//! Programs count on that wait of the driver's. So memory whose address they have had *cools* until
//! all that was queued when it was freed has ended, other libraries' work too.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ferry_plugin_api::{
    ALLOCATION_ALIGNMENT, Device, DeviceAddress, Error, ErrorKind, Fence, MemoryKind, Result,
};
use ferry_terms::sync::Mutex;
use rustc_hash::FxHashMap;

use ferry_mapping::{DeviceMemory, Extent};

/// A GPU's page: its driver takes this much for any allocation that is not small.
const CHUNK_BYTES: usize = 2 << 20;
const LARGEST_SLOT: usize = CHUNK_BYTES / 4;
const SLOT_SIZES: usize = (LARGEST_SLOT / ALLOCATION_ALIGNMENT).ilog2() as usize + 1;

/// Other libraries on the GPU need memory too.
const MOST_IDLE_BYTES: u64 = 1 << 30;
const MOST_IDLE_SPANS: usize = 64;
const MOST_COOLING: usize = 4096;

pub struct Pool {
    driver: Arc<dyn Device>,
    /// Anything larger goes straight back to the driver.
    threshold: usize,
    idle_limit: usize,
    state: Mutex<State>,
    is_cooling: AtomicBool,
    /// The oldest first.
    cooling: Mutex<VecDeque<(Fence, Span, Origin)>>,
}

#[derive(Clone, Copy)]
struct Span {
    start: DeviceAddress,
    bytes: usize,
}

#[derive(Default)]
struct State {
    /// The oldest first.
    idle: VecDeque<Span>,
    idle_bytes: usize,
    chunks: FxHashMap<DeviceAddress, Chunk>,
    /// For each size of slot, the chunks that have a free one.
    with_room: [BTreeSet<DeviceAddress>; SLOT_SIZES],
}

struct Chunk {
    span: Span,
    /// Slots from here on have never been used.
    untouched: usize,
    freed: Vec<DeviceAddress>,
    live: usize,
}

#[derive(Clone, Copy)]
enum Origin {
    Slot { chunk: DeviceAddress, size: u8 },
    Span,
    Driver(MemoryKind),
}

pub struct Allocation {
    pool: Arc<Pool>,
    span: Span,
    origin: Origin,
    has_escaped: AtomicBool,
}

fn slot_bytes(size: u8) -> usize {
    ALLOCATION_ALIGNMENT << size
}

impl Pool {
    pub fn new(driver: Arc<dyn Device>, memory_bytes: u64, threshold: Option<usize>) -> Self {
        let idle_limit = MOST_IDLE_BYTES.min(memory_bytes / 16) as usize;
        let threshold = threshold.unwrap_or(usize::MAX).min(idle_limit);
        let (state, is_cooling, cooling) = Default::default();
        Self { driver, threshold, idle_limit, state, is_cooling, cooling }
    }

    pub fn allocate(self: &Arc<Self>, kind: MemoryKind, bytes: usize) -> Result<Allocation> {
        let bytes = bytes.max(1);
        if self.is_cooling.load(Relaxed) {
            self.take_cooled(|_| false);
        }
        let (span, origin) = if kind != MemoryKind::Device || bytes > self.threshold {
            (Span { start: self.ask_driver(kind, bytes)?, bytes }, Origin::Driver(kind))
        } else if bytes > LARGEST_SLOT {
            (self.span(bytes)?, Origin::Span)
        } else {
            let size = bytes.div_ceil(ALLOCATION_ALIGNMENT).next_power_of_two().ilog2() as u8;
            let (start, origin) = self.slot(size)?;
            (Span { start, bytes: slot_bytes(size) }, origin)
        };
        Ok(Allocation { pool: self.clone(), span, origin, has_escaped: AtomicBool::new(false) })
    }

    fn free(&self, span: Span, origin: Origin) {
        match origin {
            Origin::Driver(kind) => return self.give_back(kind, span.start),
            Origin::Span => self.state.lock().keep(span),
            Origin::Slot { chunk, size } => {
                if !self.state.lock().free_slot(span.start, chunk, size) {
                    return;
                }
            }
        }
        self.shrink_to(self.idle_limit);
    }

    #[cold]
    fn cool(&self, span: Span, origin: Origin) {
        // A device that fails here runs nothing more.
        let Ok(fence) = self.driver.signal_everything() else { return self.free(span, origin) };
        self.cooling.lock().push_back((fence, span, origin));
        self.take_cooled(|cooling| {
            cooling.len() > MOST_COOLING
                || cooling.iter().map(|it| it.1.bytes).sum::<usize>() > self.idle_limit
        });
    }

    /// Waits for the oldest as long as `is_too_much`.
    #[cold]
    fn take_cooled(&self, is_too_much: impl Fn(&VecDeque<(Fence, Span, Origin)>) -> bool) {
        loop {
            let mut cooling = self.cooling.lock();
            self.is_cooling.store(!cooling.is_empty(), Relaxed);
            let is_warm = |it: &(Fence, _, _)| matches!(it.0.is_reached(), Ok(false));
            if cooling.front().is_some_and(is_warm) && !is_too_much(&cooling) {
                return;
            }
            let Some((fence, span, origin)) = cooling.pop_front() else { return };
            drop(cooling);
            let _ = fence.wait();
            self.free(span, origin);
        }
    }

    fn slot(&self, size: u8) -> Result<(DeviceAddress, Origin)> {
        loop {
            if let Some(slot) = self.state.lock().take_slot(size) {
                return Ok(slot);
            }
            let span = self.span(CHUNK_BYTES)?;
            let mut state = self.state.lock();
            state.chunks.insert(span.start, Chunk { span, untouched: 0, freed: vec![], live: 0 });
            state.with_room[usize::from(size)].insert(span.start);
        }
    }

    fn span(&self, bytes: usize) -> Result<Span> {
        let idle = self.state.lock().take_span(bytes);
        let fresh = || Ok(Span { start: self.ask_driver(MemoryKind::Device, bytes)?, bytes });
        idle.map_or_else(fresh, Ok)
    }

    fn ask_driver(&self, kind: MemoryKind, bytes: usize) -> Result<DeviceAddress> {
        if bytes > isize::MAX as usize {
            return Err(Error::new(ErrorKind::OutOfMemory, "no device has that much memory"));
        }
        log::debug!("taking {bytes} bytes of {kind:?} memory from the driver");
        match self.driver.allocate(kind, bytes) {
            Err(cause) if cause.kind == ErrorKind::OutOfMemory => {
                log::debug!("emptying the pool: {cause}");
                self.empty();
                self.driver.allocate(kind, bytes)
            }
            result => result,
        }
    }

    /// Gives the driver all that is not in use.
    pub fn empty(&self) {
        self.take_cooled(|_| true);
        self.state.lock().retire_empty_chunks();
        self.shrink_to(0);
    }

    fn shrink_to(&self, bytes: usize) {
        loop {
            let Some(span) = self.state.lock().take_excess(bytes) else { return };
            self.give_back(MemoryKind::Device, span.start);
        }
    }

    fn give_back(&self, kind: MemoryKind, start: DeviceAddress) {
        log::debug!("giving {start:?} back to the driver");
        // SAFETY: the driver gave this address, and its `Allocation` is gone. A failure means that
        // the device has faulted or shut down, which the next construct reports.
        let _ = unsafe { self.driver.free(kind, start) };
    }
}

impl State {
    fn take_slot(&mut self, size: u8) -> Option<(DeviceAddress, Origin)> {
        let with_room = &mut self.with_room[usize::from(size)];
        let &start = with_room.first()?;
        let chunk = self.chunks.get_mut(&start)?;
        let slot = chunk.freed.pop().unwrap_or_else(|| {
            chunk.untouched += 1;
            start + (chunk.untouched - 1) * slot_bytes(size)
        });
        chunk.live += 1;
        if chunk.live == CHUNK_BYTES / slot_bytes(size) {
            with_room.remove(&start);
        }
        Some((slot, Origin::Slot { chunk: start, size }))
    }

    /// Says whether a span became idle.
    fn free_slot(&mut self, slot: DeviceAddress, start: DeviceAddress, size: u8) -> bool {
        let with_room = &mut self.with_room[usize::from(size)];
        let chunk = self.chunks.get_mut(&start).expect("a chunk outlives its slots");
        if chunk.live == CHUNK_BYTES / slot_bytes(size) {
            with_room.insert(start);
        }
        chunk.freed.push(slot);
        chunk.live -= 1;
        // The last chunk of a size stays, for the loop that maps and unmaps one array.
        let retires = chunk.live == 0 && with_room.len() > 1;
        if retires {
            with_room.remove(&start);
            let span = chunk.span;
            self.chunks.remove(&start);
            self.keep(span);
        }
        retires
    }

    fn retire_empty_chunks(&mut self) {
        let empty: Vec<_> = self.chunks.extract_if(|_, chunk| chunk.live == 0).collect();
        for (start, chunk) in empty {
            self.with_room.iter_mut().for_each(|chunks| _ = chunks.remove(&start));
            self.keep(chunk.span);
        }
    }

    fn keep(&mut self, span: Span) {
        self.idle_bytes += span.bytes;
        self.idle.push_back(span);
    }

    /// The best fit, if it wastes at most an eighth.
    fn take_span(&mut self, bytes: usize) -> Option<Span> {
        let fits = |&(_, span): &(usize, &Span)| (bytes..=bytes + bytes / 8).contains(&span.bytes);
        let (index, _) = self.idle.iter().enumerate().filter(fits).min_by_key(|it| it.1.bytes)?;
        self.idle.remove(index).inspect(|span| self.idle_bytes -= span.bytes)
    }

    fn take_excess(&mut self, limit: usize) -> Option<Span> {
        if self.idle_bytes <= limit && self.idle.len() <= MOST_IDLE_SPANS {
            return None;
        }
        self.idle.pop_front().inspect(|span| self.idle_bytes -= span.bytes)
    }
}

impl DeviceMemory for Allocation {
    fn extent(&self) -> Extent {
        let whole = Extent::whole(self.span.start, self.span.bytes);
        match self.origin {
            Origin::Slot { chunk, .. } => Extent { allocation: chunk, ..whole },
            _ => whole,
        }
    }

    fn escape(&self) {
        self.has_escaped.store(true, Relaxed);
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        match *self.has_escaped.get_mut() && !matches!(self.origin, Origin::Driver(_)) {
            true => self.pool.cool(self.span, self.origin),
            false => self.pool.free(self.span, self.origin),
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.empty();
    }
}
