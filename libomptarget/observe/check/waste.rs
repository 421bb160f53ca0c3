//! Copies that changed nothing, and the `target data` region that would save them.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::block::{OfBlock, Past, Tracked};
use super::findings::Findings;
use super::{passes, results, shadow};
use crate::event::{Motion, Scope, ScopeKind};
use ferry_engine::Engine;
use ferry_mapping::Direction;
use ferry_terms::address::{HostRange, size};
use ferry_terms::error::{Error, Result};

/// A place that wastes less is not worth its advice.
const LEAST_BYTES: usize = 64 << 10;
const MOST_PLACES: usize = 10;
const MOST_VARIABLES_SHOWN: usize = 8;
const MOST_REMEMBERED: usize = 1 << 16;

#[derive(Default)]
pub struct Waste {
    /// By device and host range.
    unmapped: FxHashMap<(usize, usize, usize), Past>,
    /// By the construct, and then by the variable, or by its size if it has no name.
    places: BTreeMap<Arc<str>, BTreeMap<String, Use>>,
}

#[derive(Default)]
struct Use {
    repeated_mappings: u64,
    /// To the device, and from it.
    copies: [Copies; 2],
    /// Where it had been mapped before, if by another construct.
    earlier: Option<Arc<str>>,
    /// The kernel changes it, so its copies back cannot just be left out.
    has_results: bool,
}

#[derive(Clone, Copy, Default)]
struct Copies {
    all: u64,
    wasted: u64,
    bytes: usize,
    time: Duration,
}

fn single_range(motion: &Motion) -> Option<HostRange> {
    motion.host_ranges().next().filter(|_| motion.rows.rows == 1 && motion.pointer.is_none())
}

/// Whether the host has the bytes that were copied last.
fn is_as_copied(block: &Tracked, range: HostRange) -> bool {
    // SAFETY: the program vouches for the list item that is being copied.
    let now = unsafe { shadow::host_bytes(range) };
    block.shadow.has_copied_all(range)
        && passes::first_difference(now, block.shadow.of(range)).is_none()
}

pub fn before_copy(device: &Engine, block: &mut Tracked, motion: &Motion) -> Result<()> {
    block.waste.is_suspect = match single_range(motion).filter(|&range| is_as_copied(block, range))
    {
        // If a kernel has changed it, this copy puts it back.
        Some(range) if motion.direction == Direction::ToDevice => {
            results::first_change(device, block, range)?.is_none()
        }
        unchanged => unchanged.is_some(),
    };
    Ok(())
}

impl Waste {
    pub fn mapped(&mut self, scope: &Scope<'_>, range: HostRange) -> OfBlock {
        let past = self.unmapped.remove(&(scope.device.number(), range.start, range.end));
        let is_repeated = past.as_ref().is_some_and(|past| past.origin == scope.place);
        OfBlock { past, is_repeated, is_suspect: false }
    }

    /// Call it before the shadow takes the bytes.
    pub fn copied(
        &mut self,
        scope: &Scope<'_>,
        block: &mut Tracked,
        motion: &Motion,
        time: Duration,
    ) {
        let (past, range) = (block.waste.past.take(), single_range(motion));
        let is_as_last_time = |past: &Past| {
            // SAFETY: the program vouches for the list item that is being copied.
            let hash = || passes::hash(unsafe { shadow::host_bytes(block.range) });
            range == Some(block.range) && past.hash.is_some_and(|past| past == hash())
        };
        let past = past.filter(is_as_last_time);
        let changed_nothing = block.waste.is_suspect
            && (motion.direction == Direction::ToDevice
                || range.is_some_and(|it| is_as_copied(block, it)));

        let place = if scope.kind == ScopeKind::Update { &scope.place } else { &block.origin };
        let usage = self.usage(place, block);
        usage.has_results |= motion.direction == Direction::FromDevice && !changed_nothing;
        let copies = &mut usage.copies[motion.direction as usize];
        copies.all += 1;
        if changed_nothing || past.is_some() {
            copies.wasted += 1;
            copies.bytes += motion.bytes();
            copies.time += time;
        }
        if let Some(past) = past.filter(|past| past.origin != block.origin) {
            usage.earlier = Some(past.origin);
        }
    }

    fn usage(&mut self, place: &Arc<str>, block: &Tracked) -> &mut Use {
        // Not by address: there may be no end of those.
        let unnamed = || format!("<at most {}>", size(block.range.len().next_power_of_two()));
        let name = block.name.as_deref().map_or_else(unnamed, String::from);
        self.places.entry(place.clone()).or_default().entry(name).or_default()
    }

    pub fn unmapped(&mut self, scope: &Scope<'_>, block: &Tracked, is_as_copied: bool) {
        if block.waste.is_repeated {
            self.usage(&block.origin, block).repeated_mappings += 1;
        }
        if self.unmapped.len() == MOST_REMEMBERED {
            self.unmapped.clear();
        }
        let is_known = is_as_copied && block.shadow.has_copied_all(block.range);
        let hash = is_known.then(|| passes::hash(block.shadow.of(block.range)));
        let key = (scope.device.number(), block.range.start, block.range.end);
        self.unmapped.insert(key, Past { origin: block.origin.clone(), hash });
    }

    /// The place that lost the most time comes first.
    pub fn advise(&self, findings: &mut Findings) {
        let mut places: Vec<_> = (self.places.iter())
            .map(|(place, variables)| {
                let mut wasteful: Vec<_> =
                    variables.iter().filter(|(_, usage)| usage.bytes() > 0).collect();
                wasteful.sort_by_key(|(_, usage)| Reverse(usage.time()));
                (wasteful.iter().map(|(_, usage)| usage.time()).sum::<Duration>(), place, wasteful)
            })
            .filter(|(_, _, wasteful)| {
                wasteful.iter().map(|it| it.1.bytes()).sum::<usize>() >= LEAST_BYTES
            })
            .collect();
        places.sort_by_key(|&(time, ..)| Reverse(time));
        for (time, place, wasteful) in places.into_iter().take(MOST_PLACES) {
            let has_names = !wasteful.iter().any(|(name, _)| name.starts_with('<'));
            findings.advise(advice(time, &wasteful).at(&**place), has_names);
        }
    }
}

impl Use {
    fn bytes(&self) -> usize {
        self.copies.iter().map(|copies| copies.bytes).sum()
    }

    fn time(&self) -> Duration {
        self.copies.iter().map(|copies| copies.time).sum()
    }

    /// Mapping it once would save copies.
    fn is_remapped(&self) -> bool {
        self.repeated_mappings > 0 || self.earlier.is_some()
    }

    fn describe(&self, name: &str) -> String {
        let ways = ["to the device sent bytes that it had already had", "back brought nothing new"];
        let wasted = self.copies.iter().zip(ways).filter(|(copies, _)| copies.wasted > 0);
        let line = |(copies, way): (&Copies, &str)| {
            format!("{} of {} copies {way} ({})", copies.wasted, copies.all, size(copies.bytes))
        };
        format!("{name}: {}", wasted.map(line).collect::<Vec<_>>().join("; "))
    }
}

fn advice(time: Duration, wasteful: &[(&String, &Use)]) -> Error {
    let names = |is_wanted: &dyn Fn(&Use) -> bool| {
        let names = wasteful.iter().filter(|(_, usage)| is_wanted(usage)).map(|(name, _)| &***name);
        Some(names.collect::<Vec<_>>().join(", ")).filter(|names| !names.is_empty())
    };
    let kinds = [("to", true, false), ("from", false, true), ("tofrom", true, true)];
    let clauses = kinds.into_iter().filter_map(|(kind, is_sent, has_results)| {
        let fits = |it: &Use| {
            it.is_remapped() && (it.copies[0].all > 0, it.has_results) == (is_sent, has_results)
        };
        Some(format!(" map({kind}: {})", names(&fits)?))
    });
    let region = Some(clauses.collect::<String>()).filter(|clauses| !clauses.is_empty());
    let earlier = wasteful.iter().find_map(|(_, usage)| usage.earlier.as_ref());
    let is_in_loop = wasteful.iter().any(|(_, usage)| usage.repeated_mappings > 0);
    let cause = if is_in_loop { "mapping inside a loop" } else { "copies that changed nothing" };

    let cures = [
        region.map(|clauses| match earlier {
            Some(earlier) => format!(
                "Put this and {earlier}, with any loop around them, inside `target data{clauses}`."
            ),
            None => format!("Put the loop inside `target data{clauses}`."),
        }),
        names(&|it| it.is_remapped() && it.copies[0].all > it.copies[0].wasted + 1)
            .map(|names| format!("Where the host changes {names}, add `target update to`.")),
        names(&|it| it.is_remapped() && it.has_results)
            .map(|names| format!("If the host reads {names} inside, add `target update from`.")),
        names(&|it| !it.is_remapped() && it.copies[0].wasted > 0)
            .map(|names| format!("Send {names} only when the host has changed it.")),
        names(&|it| !it.is_remapped() && it.copies[1].wasted > 0 && it.has_results)
            .map(|names| format!("Fetch {names} only when a kernel has changed it.")),
        names(&|it| !it.is_remapped() && it.copies[1].wasted > 0 && !it.has_results)
            .map(|names| format!("No kernel changed {names}: `to` is enough.")),
    ];
    Error::new(format!("{:.3} ms lost to {cause}", time.as_secs_f64() * 1e3))
        .notes(wasteful.iter().take(MOST_VARIABLES_SHOWN).map(|(name, usage)| usage.describe(name)))
        .notes(cures.into_iter().flatten())
}
