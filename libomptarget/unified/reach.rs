//! Pins what is not managed: stacks, globals, glibc's main heap and the host's areas.

use std::collections::BTreeMap;
use std::ops::Range;

use ferry_process::dynamic_linker::{file_of, with_file_at};
use ferry_process::exit::keep_loaded;
use ferry_process::pages::PAGE_BYTES;

use crate::lock::Lock;
use crate::phase::DEVICE;
use crate::{areas, callers, glibc, maps};

/// Of each stack this much is pinned unasked, and below each address that is asked for.
const STACK_STEP: usize = 256 << 10;

pub struct Reach {
    /// By their ends.
    stacks: BTreeMap<usize, Stack>,
    /// The starts of what is pinned of each file, by the file's start.
    files: BTreeMap<usize, Vec<usize>>,
    /// An address in each file that is yet to be pinned.
    pub new_files: Vec<usize>,
    has_new_stacks: bool,
    /// How far glibc's main heap is pinned.
    heap_end: usize,
    pub is_behind_ferry: bool,
}

struct Stack {
    limit: usize,
    /// The starts of its pinned parts, from the highest down.
    pins: Vec<usize>,
}

pub static REACH: Lock<Reach> = Lock::new(Reach {
    stacks: BTreeMap::new(),
    files: BTreeMap::new(),
    new_files: Vec::new(),
    has_new_stacks: false,
    heap_end: 0,
    is_behind_ferry: false,
});

fn pages_of(range: Range<usize>) -> Range<usize> {
    range.start / PAGE_BYTES * PAGE_BYTES..range.end.next_multiple_of(PAGE_BYTES)
}

/// A failure is left for the launch that needs the memory.
fn pin(range: Range<usize>) -> bool {
    let Some(device) = DEVICE.get().filter(|_| !range.is_empty()) else { return false };
    // SAFETY: each caller unpins its memory before that goes.
    let pinned = unsafe { device.pin(range.start as *mut u8, range.len()) };
    log::debug!("pinning {range:#x?} gave {pinned:?}");
    pinned.is_ok()
}

fn unpin(starts: &[usize]) {
    for (device, &start) in DEVICE.get().into_iter().cycle().zip(starts) {
        // SAFETY: it is pinned, and its owner has done with it.
        let _ = unsafe { device.unpin(start as *mut u8) };
    }
}

impl Stack {
    fn pin_down_to(&mut self, address: usize, end: usize) {
        let pinned = self.pins.last().copied().unwrap_or(end);
        if (self.limit..pinned).contains(&address) {
            // A main thread's grows as it is used, and another's ends in a guard.
            let mapped = maps::at(pinned - 1).map_or(pinned, |it| it.range.start);
            let start = (address.saturating_sub(STACK_STEP) / PAGE_BYTES * PAGE_BYTES)
                .max(self.limit)
                .max(mapped);
            self.pins.extend(pin(start..pinned).then_some(start));
        }
    }
}

impl Reach {
    pub fn add_stack(&mut self, range: Range<usize>) {
        let range = pages_of(range);
        self.stacks.entry(range.end).or_insert(Stack { limit: range.start, pins: Vec::new() });
        self.has_new_stacks = true;
    }

    pub fn remove_stack(&mut self, end: usize) {
        self.stacks.remove(&end.next_multiple_of(PAGE_BYTES)).inspect(|stack| unpin(&stack.pins));
    }

    fn pin_stack_down_to(&mut self, address: usize) {
        if let Some((&end, stack)) = self.stacks.range_mut(address + 1..).next() {
            stack.pin_down_to(address, end);
        }
    }

    pub fn pin_main_heap(&mut self) {
        let end = glibc::end_of_main_heap().next_multiple_of(PAGE_BYTES);
        if end > self.heap_end {
            let after_program = callers::program().end.next_multiple_of(PAGE_BYTES);
            let first =
                || maps::all().iter().find(|it| it.name == "[heap]").map(|it| it.range.start);
            let start = Some(self.heap_end).filter(|&it| it != 0).or_else(first).unwrap_or(end);
            pin(start.max(after_program)..end);
            self.heap_end = end;
        }
    }

    /// Says whether it had not been.
    fn pin_file_at(&mut self, address: usize) -> bool {
        let Some(extent) = with_file_at(address, |file| pages_of(file.extent())) else {
            return false;
        };
        if self.files.contains_key(&extent.start) {
            return false;
        }
        let mut pins = Vec::new();
        for maps::Mapping { range, access, .. } in maps::all() {
            let range = range.start.max(extent.start)..range.end.min(extent.end);
            if range.is_empty() || access & (libc::PROT_READ | libc::PROT_EXEC) != libc::PROT_READ {
                continue;
            }
            // SAFETY: the pages are private, and end as they were.
            let protect =
                |access| unsafe { libc::mprotect(range.start as *mut _, range.len(), access) };
            // A driver pins only what can be written, and kernels read constants too.
            protect(access | libc::PROT_WRITE);
            pins.extend(pin(range.clone()).then_some(range.start));
            protect(access);
        }
        self.files.insert(extent.start, pins);
        true
    }
}

pub fn pin_what_is_new() {
    let on_this_stack = 0_u8;
    REACH.with(|reach| {
        for address in std::mem::take(&mut reach.new_files) {
            reach.pin_file_at(address);
        }
        reach.pin_stack_down_to(std::hint::black_box(&raw const on_this_stack).addr());
        if std::mem::take(&mut reach.has_new_stacks) {
            reach.stacks.iter_mut().for_each(|(&end, stack)| stack.pin_down_to(end - 1, end));
        }
        if !reach.is_behind_ferry {
            reach.pin_main_heap();
        }
        areas::pin_new(pin);
    });
}

/// Tries to bring within reach an address that is deep in another thread's stack, or in a library.
pub fn reach(address: usize) {
    let is_new_file = REACH.with(|reach| {
        reach.pin_stack_down_to(address);
        reach.pin_file_at(address)
    });
    if is_new_file {
        file_of(address).inspect(|file| keep_loaded(&file.to_string_lossy()));
    }
}

/// Call it before the library that has this address is unloaded.
pub fn forget_library(address: usize) {
    let Some(extent) = with_file_at(address, |file| pages_of(file.extent())) else { return };
    REACH.with(|reach| {
        reach.new_files.retain(|address| !extent.contains(address));
        reach.files.remove(&extent.start).inspect(|pins| unpin(pins));
    });
}

/// What an address that is out of reach lies in, to follow "it is". `None` if no kernel could use it as
/// data on any GPU.
pub fn describe(address: usize) -> Option<String> {
    let mapping = maps::at(address)
        .filter(|it| it.access & (libc::PROT_READ | libc::PROT_EXEC) == libc::PROT_READ)?;
    let (is_stack, is_behind_ferry) = REACH.with(|reach| {
        let stack = reach.stacks.range(address + 1..).next();
        (stack.is_some_and(|(_, stack)| stack.limit <= address), reach.is_behind_ferry)
    });
    Some(match &*mapping.name {
        _ if is_stack => "in a part of a thread's stack that is not pinned".into(),
        name if name.starts_with('/') => format!("in a mapping of {name}"),
        "" if is_behind_ferry => "in memory from mmap, or from an allocator other than malloc and new".into(),
        "" => "in memory that Ferry did not allocate: it needs the directive in a program that `ferry` builds, \
            with no other malloc"
            .into(),
        name => format!("in {name}"),
    })
}
