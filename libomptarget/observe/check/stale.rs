//! Host data that reaches a kernel stale, because a `map(to:)` found it present and copied nothing.

use std::sync::Once;

use super::block::{Stale, Tracked, Visits, read};
use super::findings::{Findings, Kind};
use super::pattern;
use crate::event::Scope;
use ferry_engine::Engine;
use ferry_mapping::{MapItem, Modifiers};
use ferry_process::report::warn;
use ferry_terms::address::HostRange;
use ferry_terms::error::{Error, Result};

/// A larger item is not compared at every visit.
const MOST_BYTES_EVERY_TIME: usize = 1 << 20;
const PART_BYTES: usize = 256 << 10;

/// So much of a new block is remembered, to see whether the host fills it only after `map(alloc:)`.
const START_BYTES: usize = 4 << 10;

/// `None` unless all of it is there. Programs do map more than the host has, for the device alone.
fn peek(range: HostRange) -> Option<Vec<u8>> {
    let mut bytes = vec![0u8; range.len()];
    let [to, from] = [bytes.as_mut_ptr() as usize, range.start]
        .map(|start| libc::iovec { iov_base: start as *mut _, iov_len: range.len() });
    // SAFETY: it writes only to `bytes`, and fails where it cannot read.
    let count = unsafe { libc::process_vm_readv(libc::getpid(), &to, 1, &from, 1, 0) };
    let cause = std::io::Error::last_os_error();
    if count < 0 && cause.raw_os_error() != Some(libc::EFAULT) {
        static WARNED: Once = Once::new();
        WARNED.call_once(|| {
            warn(format_args!("stale data cannot be found here: process_vm_readv: {cause}"))
        });
    }
    (count as usize == range.len()).then_some(bytes)
}

pub fn remember_the_start(device: &Engine, block: &mut Tracked) -> Result<()> {
    if block.is_global {
        // The host may have changed its own before the device started.
        let initial = read(device, &[block.on_device(block.range)])?;
        block.shadow.copied(block.range, &initial);
    } else if let Some(start) = block.range.parts(START_BYTES).next()
        && let Some(bytes) = peek(start)
    {
        block.shadow.saw(start, &bytes);
    }
    Ok(())
}

/// For an item that was present already.
pub fn compare(
    scope: &Scope<'_>,
    item: &MapItem,
    block: &mut Tracked,
    visits: &mut Visits,
) -> Result<()> {
    let range = item.range.intersection(block.range);
    if !item.has(Modifiers::TO)
        || item.has(Modifiers::ALWAYS | Modifiers::IMPLICIT)
        || range.is_empty()
    {
        return Ok(());
    }
    let name = scope.variable(item.name);
    let is_cheap = range.len() <= MOST_BYTES_EVERY_TIME || block.stale.is_some();
    if !is_cheap && !visits.is_due(&scope.place, name.clone()) {
        return Ok(());
    }
    let changed = first_changed(scope.device, block, range)?;
    // With `tofrom`, the kernel may well be the one to fill it.
    let unfilled = match changed.is_none() && !item.has(Modifiers::FROM) {
        true => never_filled(scope.device, block, range)?,
        false => None,
    };
    let Some(address) = changed.or(unfilled) else {
        block.stale.take_if(|stale| stale.is_in(range));
        return Ok(());
    };
    // A global gets no name when it is loaded.
    block.name = block.name.take().or(name);
    let (place, clause) = (scope.place.clone(), item.clause());
    block.stale =
        Some(Stale { address, place, clause, has_changed: changed.is_some(), is_pending: true });
    Ok(())
}

/// The first byte that the host has changed, unless the device has come by the same value.
fn first_changed(device: &Engine, block: &mut Tracked, range: HostRange) -> Result<Option<usize>> {
    let seen: Vec<_> =
        block.shadow.seen_in(range).flat_map(|part| part.parts(PART_BYTES)).collect();
    for part in seen {
        let Some(now) = peek(part).filter(|now| now != block.shadow.of(part)) else { continue };
        let (then, there) = (block.shadow.of(part), read(device, &[block.on_device(part)])?);
        if let Some(offset) = (0..now.len()).find(|&at| now[at] != then[at] && now[at] != there[at])
        {
            return Ok(Some(part.start + offset));
        }
    }
    // What was never copied is watched from now on.
    let unseen = block.shadow.unseen_in(range).into_iter().flat_map(|part| part.parts(PART_BYTES));
    let is_pointer = |part: &HostRange| block.pointers.contains_key(&block.on_device(*part).0);
    for part in unseen.filter(|part| !is_pointer(part)).collect::<Vec<_>>() {
        peek(part).inspect(|now| block.shadow.saw(part, now));
    }
    Ok(None)
}

/// The start of the item, if nothing has ever put anything in the device's copy.
fn never_filled(device: &Engine, block: &Tracked, range: HostRange) -> Result<Option<usize>> {
    if block.shadow.copied_in(range).next().is_some() {
        return Ok(None);
    }
    for part in range.parts(PART_BYTES) {
        let there = block.on_device(part);
        if pattern::run_length(there.0, &read(device, &[there])?) < part.len() {
            return Ok(None);
        }
    }
    Ok(Some(range.start))
}

pub fn reaches_kernel(kernel: &Scope<'_>, block: &mut Tracked, findings: &mut Findings) {
    let is_pending =
        block.stale.as_mut().is_some_and(|stale| std::mem::take(&mut stale.is_pending));
    let Some(stale) = block.stale.as_ref().filter(|_| is_pending) else { return };
    findings.add(Kind::Stale, &stale.place, &block.name, || {
        let state = match stale.has_changed {
            true => format!(
                "The host has changed it since, first at byte {}.",
                stale.address - block.range.start
            ),
            false => "Nothing has filled the device's copy since.".into(),
        };
        let since = if block.is_global {
            "It is `declare target`".into()
        } else {
            format!("It was mapped at {}", block.origin)
        };
        let reader = if kernel.place == stale.place {
            "the kernel".into()
        } else {
            format!("the kernel at {}", kernel.place)
        };
        Error::new(format!("{} copied nothing, so {reader} got stale data", stale.clause))
            .note(format!("{since}, and `to` copies only what is not present. {state}"))
            .note("Use `target update to` first, or `map(always, to: ...)`.")
    });
}
