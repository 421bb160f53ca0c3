//! Results that go missing: written by the device and dropped, or copied back and never written.
//!
//! A kernel's reads cannot be seen. So what an earlier kernel wrote counts as read by any later one
//! that reaches the block, and only what the last one wrote can have been dropped.

use ferry_plugin_api::{DeviceAddress, UNWRITTEN};
use xxhash_rust::xxh3::xxh3_64;

use super::block::{Tracked, read, read_into};
use super::findings::{Findings, Kind};
use super::{passes, pattern, shadow};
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
        findings.add(Kind::Dropped, kernel, &block.name, || {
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
    let is_section = block.name.as_ref().is_some_and(|name| name.ends_with(']'));
    let elements = block.results.last_trip_count.saturating_add(1);
    let is_element = |bytes: usize| {
        is_section || elements.checked_mul(bytes as u64) == Some(block.range.len() as u64)
    };
    let in_part = |range| {
        // SAFETY: the copy has just written these bytes, and the construct has not returned.
        unwritten(range, block.on_device(range).0, unsafe { shadow::host_bytes(range) }, is_element)
    };
    let mut runs = fresh.flat_map(in_part);
    let Some(first) = runs.next() else { return };
    findings.add(Kind::Unwritten, &scope.place, &block.name, || {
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

/// Padding never comes first, and is shorter than the alignment that it leads up to.
fn may_be_padding(run: HostRange, whole: HostRange) -> bool {
    const MOST_ALIGNMENT: usize = 128;
    let alignment = (run.len() + 1).next_power_of_two();
    run.start != whole.start && alignment <= MOST_ALIGNMENT && run.end.is_multiple_of(alignment)
}

/// The runs of the pattern that are neither chance nor a struct's padding. `bytes` were at `device`.
/// `is_element` says whether so many bytes at the end are an array's, since a struct may end in padding.
fn unwritten(
    range: HostRange,
    device: DeviceAddress,
    bytes: &[u8],
    is_element: impl Fn(usize) -> bool,
) -> Vec<HostRange> {
    if pattern::run_length(device, bytes) == bytes.len() && bytes.len() >= UNWRITTEN.len() {
        return vec![range];
    }
    if !passes::contains(bytes, &UNWRITTEN) {
        return Vec::new();
    }
    let finder = memchr::memmem::Finder::new(&UNWRITTEN);
    let (mut found, mut doubtful, mut next) = (Vec::new(), Vec::new(), 0);
    while let Some(word) = finder.find(&bytes[next..]).map(|offset| next + offset) {
        let start = word
            - (next..word).rev().take_while(|&at| bytes[at] == pattern::at(device + at)).count();
        next = word + pattern::run_length(device + word, &bytes[word..]).max(1);
        let run = HostRange { start: range.start + start, end: range.start + next };
        if run.len() >= 2 * UNWRITTEN.len() && !may_be_padding(run, range) {
            found.push(run);
        } else if run.len() >= UNWRITTEN.len() && doubtful.len() < 2 {
            doubtful.push(run);
        }
    }
    // A loop that is off by one. In an array of structs, padding would repeat.
    let is_at_an_end =
        |run: HostRange| run.start == range.start || run.end == range.end && is_element(run.len());
    match doubtful[..] {
        [only] if found.is_empty() && bytes.len() >= 4 * only.len() && is_at_an_end(only) => {
            doubtful
        }
        _ => found,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(
        length: usize,
        is_array: bool,
        is_unwritten: impl Fn(usize) -> bool,
    ) -> Vec<(usize, usize)> {
        let byte = |at| if is_unwritten(at) { pattern::at(DeviceAddress(at as u64)) } else { 1 };
        let bytes = Vec::from_iter((0..length).map(byte));
        let found =
            unwritten(HostRange { start: 0, end: length }, DeviceAddress(0), &bytes, |_| is_array);
        found.iter().map(|run| (run.start, run.end)).collect()
    }

    #[test]
    fn holes_and_a_missed_element_are_found() {
        assert_eq!(runs(4, false, |_| true), [(0, 4)]);
        assert_eq!(
            runs(100, false, |at| (16..24).contains(&at) || at >= 79),
            [(16, 24), (79, 100)]
        );
        assert_eq!(runs(96, true, |at| at >= 92), [(92, 96)]);
        assert_eq!(runs(96, false, |at| at < 4), [(0, 4)]);
    }

    #[test]
    fn padding_and_chance_are_not() {
        assert_eq!(runs(72, false, |at| at >= 68), []);
        assert_eq!(runs(160, true, |at| at % 16 >= 12), []);
        assert_eq!(runs(320, true, |at| (4..16).contains(&(at % 32))), []);
        assert_eq!(runs(128, true, |at| at % 64 >= 8), []);
        assert_eq!(runs(100, true, |at| (40..44).contains(&at)), []);
    }
}
