//! Writes outside a mapped section. They land in the guard before or after its block.

use std::sync::{Arc, LazyLock};

use ferry_plugin_api::{ALLOCATION_ALIGNMENT, DeviceAddress};

use super::block::Tracked;
use super::findings::{Findings, Kind};
use crate::event::Scope;
use ferry_engine::Engine;
use ferry_mapping::{Allocator, DeviceMemory, Extent, Memory, Source, Transfer};
use ferry_terms::address::{HostRange, size};
use ferry_terms::error::{Error, Result};

/// As a `float` or a `double` it is so small that adding to it shows.
pub const GUARD: u8 = 0x11;

/// A guard is read after every kernel.
const MOST_BYTES: usize = 16 << 10;

fn guard_bytes(block_bytes: usize) -> usize {
    block_bytes.clamp(1 << 10, MOST_BYTES).next_multiple_of(ALLOCATION_ALIGNMENT)
}

pub struct Guarding<'a>(pub &'a Engine);

struct Guarded {
    memory: Memory,
    guard_bytes: usize,
    bytes: usize,
}

impl DeviceMemory for Guarded {
    fn extent(&self) -> Extent {
        Extent::whole(self.memory.address() + self.guard_bytes, self.bytes)
    }

    fn escape(&self) {
        self.memory.escape();
    }
}

impl Allocator for Guarding<'_> {
    unsafe fn allocate(
        &self,
        bytes: usize,
        original: Option<HostRange>,
    ) -> ferry_plugin_api::Result<Memory> {
        let guard_bytes = guard_bytes(bytes);
        // SAFETY: the caller's contract.
        let memory = unsafe { Allocator::allocate(self.0, bytes + 2 * guard_bytes, original) }?;
        Ok(Arc::new(Guarded { memory, guard_bytes, bytes }))
    }

    fn packs(&self) -> bool {
        false
    }
}

/// The guard before the block, and the one after it.
pub fn ranges(block: &Tracked) -> [(DeviceAddress, usize); 2] {
    let bytes = guard_bytes(block.range.len());
    [(block.device + bytes.wrapping_neg(), bytes), (block.device + block.range.len(), bytes)]
}

/// The copies that write them, each of which can travel as one with an upload of the block.
pub fn uploads(block: &Tracked, allocation: DeviceAddress) -> [Transfer<Source>; 2] {
    static BYTES: LazyLock<Vec<u8>> = LazyLock::new(|| vec![GUARD; MOST_BYTES]);
    let source = Source::Host(BYTES.as_ptr() as usize);
    ranges(block)
        .map(|(start, bytes)| Transfer { allocation, ..Transfer::plain(source, start, bytes) })
}

/// `kernel` is the one that has just ended, if it alone has run since the guards were last sound.
pub fn inspect(
    device: &Engine,
    block: &Tracked,
    [before, after]: [&[u8]; 2],
    kernel: Option<&Scope<'_>>,
    findings: &mut Findings,
) -> Result<()> {
    if is_untouched(before) && is_untouched(after) {
        return Ok(());
    }
    let reach = |guard: &mut dyn DoubleEndedIterator<Item = &u8>| {
        let distance = before.len() - guard.rev().take_while(|&&byte| byte == GUARD).count();
        let bound = if distance == before.len() { "at least" } else { "up to" };
        (distance > 0).then(|| format!("{bound} {}", size(distance)))
    };
    let before = reach(&mut before.iter().rev()).map(|reach| format!("{reach} before its start"));
    let after = reach(&mut after.iter()).map(|reach| format!("{reach} past its end"));
    let extent = before.into_iter().chain(after).collect::<Vec<_>>().join(" and ");
    let (place, writer) =
        kernel.map_or((&block.origin, "a kernel"), |it| (&it.place, "the kernel"));
    findings.add(Kind::Overrun, place, &block.name, || {
        Error::new(format!("{writer} wrote outside {}, {extent}", block.label()))
            .note(format!("mapped {} at {}", block.range, block.origin))
            .note("Map all that the kernel uses, or mend its bounds. A section is [start:length].")
    });
    // SAFETY: a tracked block that is no global has both guards.
    let restore = |(start, bytes)| unsafe { device.fill(start, GUARD, bytes) };
    ranges(block).into_iter().try_for_each(restore)
}

fn is_untouched(bytes: &[u8]) -> bool {
    const CHUNK: [u8; 1024] = [GUARD; _];
    bytes.chunks(CHUNK.len()).all(|chunk| *chunk == CHUNK[..chunk.len()])
}
