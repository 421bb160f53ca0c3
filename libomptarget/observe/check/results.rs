//! Results that go missing: written by the device and dropped, or copied back and never written.
//!
//! A kernel's reads cannot be seen. So what an earlier kernel wrote counts as read by any later one
//! that reaches the block, and only what the last one wrote can have been dropped.

use ferry_plugin_api::DeviceAddress;
use xxhash_rust::xxh3::xxh3_64;

use super::block::{Tracked, read, read_into};
use super::findings::{Findings, Kind};
use super::guards::{self, PATTERN};
use super::{passes, shadow};
use crate::event::{Motion, Scope};
use ferry_engine::Engine;
use ferry_terms::address::{HostRange, size};
use ferry_terms::error::{Error, Result};

/// Whether a kernel wrote to a large block is judged from this many windows, evenly spread.
const WINDOWS: usize = 4;
const WINDOW_BYTES: usize = 4 << 10;

/// A block is compared in parts of this size.
const PART_BYTES: usize = 48 << 20;

/// The windows, for a block whose results could be dropped.
pub fn sample(block: &Tracked) -> Vec<(DeviceAddress, usize)> {
    let bytes = block.range.len();
    if !block.results.was_uploaded || block.results.has_escaped || block.is_global {
        Vec::new()
    } else if bytes <= WINDOWS * WINDOW_BYTES {
        vec![(block.device, bytes)]
    } else {
        let step = (bytes - WINDOW_BYTES) / (WINDOWS - 1);
        (0..WINDOWS).map(|index| (block.device + index * step, WINDOW_BYTES)).collect()
    }
}

pub fn before_kernel(device: &Engine, block: &mut Tracked) -> Result<()> {
    // What a first kernel writes is found by comparing all of the block.
    let windows = sample(block);
    if block.results.kernels > 0 && block.results.sample.is_none() && !windows.is_empty() {
        block.results.sample = Some(xxh3_64(&read(device, &windows)?));
    }
    Ok(())
}

/// The offset in the block of the first byte that the device has changed since `range` was copied.
pub fn first_change(device: &Engine, block: &Tracked, range: HostRange) -> Result<Option<usize>> {
    let mut buffer = vec![0; range.len().min(PART_BYTES)];
    for part in block.shadow.copied_in(range).flat_map(|part| part.parts(PART_BYTES)) {
        let now = &mut buffer[..part.len()];
        read_into(now, device, &[block.on_device(part)])?;
        if let Some(offset) = passes::first_difference(now, block.shadow.of(part)) {
            return Ok(Some(part.start + offset - block.range.start));
        }
    }
    Ok(None)
}

/// Says whether the device still had the bytes that were copied last.
pub fn unmapped(scope: &Scope<'_>, block: &Tracked, findings: &mut Findings) -> Result<bool> {
    let results = &block.results;
    if results.was_read_back_whole && !results.has_escaped {
        return Ok(true);
    }
    let Some(offset) = first_change(scope.device, block, block.range)? else { return Ok(true) };
    let is_dropped = results.was_uploaded && !results.was_read_back && !results.has_escaped;
    if let Some(kernel) = results.last_kernel.as_ref().filter(|_| is_dropped)
        && (results.kernels == 1 || results.last_kernel_wrote)
    {
        findings.add(Kind::Dropped, kernel, block, || {
            Error::new(format!("what the kernel wrote to {} was dropped unread", block.label()))
                .note(format!(
                    "It was mapped at {}, and unmapped at {} with no copy back.",
                    block.origin, scope.place
                ))
                .note(format!("The first change is at byte {offset}."))
                .note("Map it `tofrom`, or use `target update from`. Map scratch space `alloc`.")
        });
    }
    Ok(false)
}

/// Call it before the shadow takes the bytes.
pub fn downloaded(
    scope: &Scope<'_>,
    block: &mut Tracked,
    motion: &Motion,
    findings: &mut Findings,
) {
    block.results.was_read_back = true;
    block.results.was_read_back_whole |= motion.bytes() == block.range.len();
    if block.is_global {
        return;
    }
    let fresh = motion.host_ranges().flat_map(|range| block.shadow.never_copied_in(range));
    // SAFETY: the copy has just written these bytes, and the construct has not returned.
    let mut runs = fresh.flat_map(|range| unwritten(range, unsafe { shadow::host_bytes(range) }));
    let Some(first) = runs.next() else { return };
    findings.add(Kind::Unwritten, &scope.place, block, || {
        let (bytes, offset) = (
            first.len() + runs.map(HostRange::len).sum::<usize>(),
            first.start - block.range.start,
        );
        let part = if bytes == block.range.len() { "all".into() } else { size(bytes).to_string() };
        Error::new(format!(
            "{part} of {} was copied over the host's, but the device never wrote it",
            block.label()
        ))
        .note(format!("The first such byte is number {offset}. It was mapped at {}.", block.origin))
        .note("Map it `tofrom` to keep the host's values, or copy back only what is written.")
    });
}

/// The runs of the pattern that are too long to be chance, or a struct's padding.
fn unwritten(range: HostRange, bytes: &[u8]) -> Vec<HostRange> {
    const SHORTEST_RUN: [u8; 4] = [PATTERN; _];
    if guards::is_untouched(bytes) {
        return vec![range];
    }
    if !passes::contains(bytes, &SHORTEST_RUN) {
        return Vec::new();
    }
    let finder = memchr::memmem::Finder::new(&SHORTEST_RUN);
    let (mut long, mut short, mut next) = (Vec::new(), Vec::new(), 0);
    while let Some(start) = finder.find(&bytes[next..]).map(|offset| next + offset) {
        next = start + bytes[start..].iter().take_while(|&&byte| byte == PATTERN).count();
        let run = HostRange { start: range.start + start, end: range.start + next };
        if run.len() >= 8 {
            long.push(run);
        } else if short.len() < 2 {
            short.push(run);
        }
    }
    // An array of `int` or `float` whose loop is off by one. Padding would repeat.
    let is_at_an_end = |run: &HostRange| run.start == range.start || run.end == range.end;
    if long.is_empty() && bytes.len() >= 64 && short.len() == 1 && is_at_an_end(&short[0]) {
        return short;
    }
    long
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(length: usize, is_unwritten: impl Fn(usize) -> bool) -> Vec<(usize, usize)> {
        let bytes: Vec<_> =
            (0..length).map(|at| if is_unwritten(at) { PATTERN } else { 1 }).collect();
        let found = unwritten(HostRange { start: 0, end: length }, &bytes);
        found.iter().map(|run| (run.start, run.end)).collect()
    }

    #[test]
    fn holes_and_a_missed_last_element_are_found() {
        assert_eq!(runs(1, |_| true), [(0, 1)]);
        assert_eq!(runs(100, |at| (16..24).contains(&at) || at >= 80), [(16, 24), (80, 100)]);
        assert_eq!(runs(100, |at| at >= 96), [(96, 100)]);
    }

    #[test]
    fn padding_and_chance_are_not() {
        assert_eq!(runs(16, |at| at >= 12), []);
        assert_eq!(runs(160, |at| at % 16 >= 12), []);
        assert_eq!(runs(100, |at| (40..44).contains(&at)), []);
    }
}
