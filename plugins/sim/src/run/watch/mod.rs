//! Finds data races, and reads of memory that nothing has written.
//!
//! Two accesses race if they share a byte, one changes it, one is not atomic, and [nothing orders](order)
//! them. That does not depend on which came first in this run. A write that changes nothing is let pass:
//! many programs have all their threads set one flag.

mod order;
mod recent;
mod shadow;
mod telling;

use ferry_contract::HELD_LOCK;
use ferry_plugin_api::{FindingKind, UNWRITTEN};
use ferry_sim_abi::{Access, Span};
use rustc_hash::FxHashSet;

use self::order::{Releases, Rules, TeamOrder};
use self::recent::Recent;
use self::shadow::{Kept, PAGE_BYTES, Shadow, Stamp};
pub use self::telling::{Area, Areas, tell};

/// Of a longer write, it is not found out whether it changed anything.
const COMPARED_BYTES: usize = 64;

const MOST_SIGHTINGS: usize = 32;

/// An access that has been allowed, and that its thread makes when it next runs.
#[derive(Clone, Copy)]
pub struct Upcoming {
    pub span: Span,
    pub access: Access,
    pub instruction: u64,
    pub area: Area,
    /// The memory that holds it.
    pub region: Span,
}

#[derive(Default)]
pub struct TeamWatch {
    order: TeamOrder,
    shared: Shadow,
}

impl TeamWatch {
    pub fn start(&mut self, number: u64, threads: usize, warp_size: usize) {
        self.order.start(number, threads, warp_size);
        self.shared.clear();
    }

    pub fn meet(&mut self, warps: u64) {
        self.order.meet(warps);
    }
}

pub struct Sighting {
    kind: FindingKind,
    address: u64,
    area: Area,
    /// Each with whether it wrote. The earlier comes first.
    accesses: Vec<(Stamp, bool)>,
}

/// One launch's.
pub struct Watch {
    global: Shadow,
    releases: Releases,
    instructions: Vec<u64>,
    sites: Recent<u16>,
    before: [u8; COMPARED_BYTES],
    sightings: Vec<Sighting>,
    sighted: FxHashSet<(FindingKind, [u16; 2])>,
}

/// # Safety
/// The memory exists, and nothing writes it meanwhile.
unsafe fn bytes_of<'a>(span: Span) -> &'a [u8] {
    // SAFETY: the caller's contract.
    unsafe { std::slice::from_raw_parts(span.start as *const u8, span.bytes as usize) }
}

impl Upcoming {
    fn is_compared(&self) -> bool {
        self.access.has(Access::WRITES) && self.span.bytes as usize <= COMPARED_BYTES
    }

    /// One word of the checker's pattern could be the program's own value, so it takes two.
    fn finds_the_pattern(&self) -> bool {
        let holds = |word: u64| {
            let span = Span { start: word, bytes: UNWRITTEN.len() as u64 };
            // SAFETY: the region exists.
            self.region.holds(span.start, span.bytes) && unsafe { bytes_of(span) } == UNWRITTEN
        };
        let step = UNWRITTEN.len() as u64;
        let first = self.span.start / step * step;
        let mut words = (first..self.span.end()).step_by(UNWRITTEN.len());
        words.all(holds) && (holds(first + step) || holds(first.wrapping_sub(step)))
    }
}

impl Watch {
    pub fn new() -> Self {
        let (releases, instructions, sites, sightings, sighted) = Default::default();
        let global = Shadow::for_a_launch();
        Self { global, releases, instructions, sites, before: [0; _], sightings, sighted }
    }

    pub fn fence(&mut self, team: &mut TeamWatch, thread: usize) {
        Releases::acquire(&mut team.order, thread);
        self.releases.release(&mut team.order, thread);
    }

    /// For memory that a kernel has allocated.
    pub fn forget(&mut self, start: u64, bytes: u64) {
        self.global.forget(Span { start, bytes });
    }

    /// Call it just before the access's thread runs.
    #[inline]
    pub fn before(&mut self, it: &Upcoming) {
        if it.is_compared() {
            // SAFETY: the access was allowed.
            self.before[..it.span.bytes as usize].copy_from_slice(unsafe { bytes_of(it.span) });
        }
    }

    /// Call it when the access has been made, and before another thread runs.
    #[inline]
    pub fn after(&mut self, it: &Upcoming, team: &mut TeamWatch, thread: usize) {
        let (access, address) = (it.access, it.span.start);
        // SAFETY: the access was allowed.
        let is_held = || unsafe { bytes_of(it.span) } == HELD_LOCK.to_ne_bytes();
        if access.has(Access::UPDATES) && it.area != Area::OfTheRuntime && is_held() {
            self.releases.add_lock(address);
        }
        if access.has(Access::ATOMIC) && !access.has(Access::WRITES) {
            self.releases.read(&mut team.order, thread, address);
        }
        if access.has(Access::ACQUIRES) {
            Releases::acquire(&mut team.order, thread);
        }
        // SAFETY: the access was allowed.
        let is_silent = it.is_compared()
            && self.before[..it.span.bytes as usize] == *unsafe { bytes_of(it.span) };
        let marked = Access(access.0 | if is_silent { Access::SILENT } else { 0 });
        self.compare(&Upcoming { access: marked, ..*it }, team, thread, true);
        if access.has(Access::RELEASES) {
            self.releases.release(&mut team.order, thread);
        }
        if access.has(Access::ATOMIC) && access.has(Access::WRITES | Access::UPDATES) {
            self.releases.write(&team.order, thread, address);
        }
    }

    /// `is_current` if the memory holds what a read finds.
    #[inline]
    pub fn compare(
        &mut self,
        it: &Upcoming,
        team: &mut TeamWatch,
        thread: usize,
        is_current: bool,
    ) {
        let Upcoming { span, access, area, .. } = *it;
        if area == Area::OfTheRuntime {
            return;
        }
        let site = self.site_of(it);
        let (writes, is_silent) =
            (access.has(Access::WRITES | Access::UPDATES), access.has(Access::SILENT));
        let flags = u16::from(access.has(Access::ATOMIC)) * Stamp::ATOMIC
            + u16::from(is_silent) * Stamp::SILENT;
        let (order, releases) = (&team.order, &self.releases);
        let whole =
            Stamp { team: order.number, time: order.time, bits: thread as u16 | flags, site };
        let is_shared = matches!(area, Area::Shared(_));
        let shadow = if is_shared { &mut team.shared } else { &mut self.global };

        let (mut rival, mut was_written) = (None::<(FindingKind, u64, Stamp, bool)>, false);
        let is_before = |other: Stamp| releases.is_before(other, order, thread, Rules::Ferrys);
        let danger = |other: Stamp| {
            let needs_lock = || {
                releases.has_locks()
                    && other.team != order.number
                    && !releases.is_before(other, order, thread, Rules::OpenMps)
            };
            match is_before(other) {
                true => needs_lock().then_some(FindingKind::LockBetweenTeams),
                false => Some(FindingKind::Race),
            }
        };
        for (number, start, end) in shadow::pages_of(span) {
            let page = shadow.page(number, access);
            for (cell, bytes) in page.cells(start, end) {
                let own = Stamp { bits: whole.bits | bytes, ..whole };
                let mut meet = |other: Stamp, wrote| {
                    if other.meets(own)
                        && !matches!(rival, Some((FindingKind::Race, ..)))
                        && let Some(kind) = danger(other)
                    {
                        let offset = start.max(page.offset_of(cell));
                        rival = Some((kind, number * PAGE_BYTES + offset, other, wrote));
                    }
                };
                let (write, read) = (page.get(Kept::Write, cell), page.get(Kept::FirstRead, cell));
                was_written |= write.time != 0;
                if writes && !is_silent {
                    meet(write, true);
                    meet(read, false);
                    meet(page.get(Kept::OtherRead, cell), false);
                } else if !writes && !write.has(Stamp::SILENT) {
                    meet(write, true);
                }
                let kept = match writes {
                    true => Kept::Write,
                    false if is_before(read) => Kept::FirstRead,
                    false => Kept::OtherRead,
                };
                page.set(kept, cell, own);
            }
        }
        if let Some((kind, address, other, wrote)) = rival {
            let accesses = vec![(other, wrote), (whole, writes)];
            self.note([other.site, site], Sighting { kind, address, area, accesses });
        } else if !was_written
            && !access.has(Access::WRITES | Access::UPDATES | Access::COPIES)
            && (is_shared || is_current && it.finds_the_pattern())
        {
            let (kind, accesses) = (FindingKind::UnwrittenRead, vec![(whole, false)]);
            self.note([u16::MAX, site], Sighting { kind, address: span.start, area, accesses });
        }
    }

    #[inline]
    fn site_of(&mut self, it: &Upcoming) -> u16 {
        self.sites.get(it.instruction, it.access, || {
            // Any beyond these are taken for the last.
            self.instructions.truncate(u16::MAX.into());
            self.instructions.push(it.instruction);
            (self.instructions.len() - 1) as u16
        })
    }

    #[cold]
    fn note(&mut self, sites: [u16; 2], sighting: Sighting) {
        if self.sightings.len() < MOST_SIGHTINGS && self.sighted.insert((sighting.kind, sites)) {
            self.sightings.push(sighting);
        }
    }
}
