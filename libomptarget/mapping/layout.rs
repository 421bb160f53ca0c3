//! Where on the device a construct's new blocks go.
//!
//! Small ones share an allocation, so that one copy can carry them all.

use ferry_plugin_api::{ALLOCATION_ALIGNMENT, DeviceAddress};

use crate::memory::{Allocator, Memory};
use ferry_terms::address::{HostRange, size};
use ferry_terms::error::{Context, Result};
use ferry_terms::source::Text;

/// A larger block has an allocation of its own.
pub const SMALL_BYTES: usize = 32 << 10;

const SHARED_BYTES: usize = 256 << 10;

/// No scalar or vector type that `malloc` serves needs more.
const BASIC_ALIGNMENT: usize = 16;

/// Whether a construct's small blocks share an allocation, which lives as long as any of them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sharing {
    /// For a `target` region, whose blocks all go when it ends.
    Together,
    Apart,
}

pub struct Request {
    pub range: HostRange,
    pub base: usize,
    pub name: Text,
    pub placed: Option<(Memory, DeviceAddress)>,
}

impl Request {
    pub fn new(range: HostRange, base: usize, name: Text) -> Self {
        Self { range, base, name, placed: None }
    }

    /// The first offset from `free` on at which the block is aligned.
    ///
    /// It is the base that is aligned, not the section: a kernel reaches `s.b` in `map(s.b)`, or
    /// `a[i]` in `map(a[1:n])`, from a base whose alignment the compiler has relied on. Beyond
    /// that, an array that `malloc` aligned to 16 gets the 256 that a GPU reads fastest.
    fn offset_from(&self, free: usize) -> usize {
        let origin = self.base - self.base % BASIC_ALIGNMENT;
        let reach = self.range.end.wrapping_sub(origin).min(ALLOCATION_ALIGNMENT);
        let alignment = reach.next_power_of_two().max(BASIC_ALIGNMENT);
        let phase = self.range.start.wrapping_sub(origin);
        free + phase.wrapping_sub(free) % alignment
    }

    fn end_from(&self, free: usize) -> usize {
        self.offset_from(free) + self.range.len()
    }

    fn refusal(&self, bytes: usize) -> String {
        let name = self.name.expression().unwrap_or_else(|| "mapped data".into());
        format!("cannot allocate {} for {name}", size(bytes))
    }
}

/// # Safety
/// Each request's range stays allocated for as long as its memory does.
pub unsafe fn place(
    requests: &mut [Request],
    allocator: &dyn Allocator,
    sharing: Sharing,
) -> Result<()> {
    let packs = sharing == Sharing::Together && allocator.packs();
    let is_small = |request: &Request| packs && request.range.len() <= SMALL_BYTES;
    for request in requests.iter_mut().filter(|request| !is_small(request)) {
        let bytes = request.end_from(0);
        let original = Some(request.range).filter(|range| range.len() > SMALL_BYTES);
        // SAFETY: the caller's contract.
        let memory = unsafe { allocator.allocate(bytes, original) };
        let memory = memory.context(|| request.refusal(bytes))?;
        let address = memory.address() + request.offset_from(0);
        request.placed = Some((memory, address));
    }

    let mut rest = requests;
    while let Some(first) = rest.iter().position(is_small) {
        let (mut bytes, mut end) = (0, first);
        for request in &rest[first..] {
            let grown = if is_small(request) { request.end_from(bytes) } else { bytes };
            if grown > SHARED_BYTES {
                break;
            }
            (bytes, end) = (grown, end + 1);
        }
        // SAFETY: it names no host memory.
        let memory =
            unsafe { allocator.allocate(bytes, None) }.context(|| rest[first].refusal(bytes))?;
        let (group, later) = rest.split_at_mut(end);
        let mut free = 0;
        for request in group.iter_mut().filter(|request| is_small(request)) {
            request.placed = Some((memory.clone(), memory.address() + request.offset_from(free)));
            free = request.end_from(free);
        }
        rest = later;
    }
    Ok(())
}
