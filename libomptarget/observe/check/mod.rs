//! `FERRY_CHECK`: finds mistakes and waste in a program's mapping, from its events and its data.
//!
//! - Each block lies between [guards], and starts out filled with a [pattern].
//! - A [shadow] keeps the host's bytes as they were at the last copy. The program's pages are never
//!   protected, which would break `read()` and MPI.
//! - Only a write outside mapped data, or a race, is certainly wrong. All else that is found is legal OpenMP.

mod block;
mod examination;
mod findings;
mod guards;
mod kernels;
mod passes;
mod pattern;
mod results;
mod shadow;
mod sightings;
mod stale;
mod waste;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use ferry_plugin_api::DeviceAddress;
use ferry_process::fork::this_thread;
use parking_lot::{Mutex, MutexGuard};
use rustc_hash::{FxHashMap, FxHashSet};

use self::block::{Results, Tracked, Visits, read};
use self::examination::Examination;
use self::findings::Findings;
pub use self::guards::Guarding;
use self::shadow::Shadow;
pub use self::sightings::describe as describe_finding;
use self::waste::Waste;
use crate::event::{Event, Motion, Operation, Scope, ScopeKind};
use ferry_mapping::{BlockView, Change, Direction, Lifetime, Modifiers, Source, Transfer};
use ferry_terms::address::HostRange;
use ferry_terms::error::Result;

/// A device's number, and the address there of a block's start.
type Key = (usize, DeviceAddress);

#[derive(Default)]
struct Checker {
    blocks: BTreeMap<Key, Tracked>,
    /// The blocks that each construct under way has named.
    named: FxHashMap<u64, Vec<Key>>,
    /// What came back behind each construct's kernel.
    fetched: FxHashMap<u64, Examination>,
    visits: Visits,
    findings: Findings,
    waste: Waste,
    spare: shadow::Spare,
    /// New blocks, which are filled together before anything else happens on their device.
    unfilled: BTreeSet<Key>,
    /// What the construct that was planned last sends, if it is new. Its copy gives the shadow the bytes.
    sent: (u64, FxHashSet<(usize, usize)>),
    /// How many kernels' pointers have not been followed to their end.
    unfollowed: u64,
}

#[derive(Default)]
pub struct Checking {
    checker: Mutex<Checker>,
    /// The thread that has the lock. A signal's handler may call `exit` on it.
    holder: AtomicUsize,
    has_found_an_error: AtomicBool,
}

impl Checking {
    /// # Safety
    /// The event is true, and its blocks were allocated by [`Guarding`].
    pub unsafe fn hear(&self, scope: &Scope<'_>, event: &Event<'_>) {
        // A device that fails the checker will fail the construct too, which then says why.
        if let Err(error) = self.with(|checker| checker.hear(scope, event)) {
            log::debug!(target: "mapping", "a check was left out: {error}");
        }
    }

    /// Call it before these start, and send what it gives with them. That saves a wait for the device.
    pub fn guards_for(
        &self,
        scope: &Scope<'_>,
        uploads: &[Transfer<Source>],
    ) -> Vec<Transfer<Source>> {
        self.with(|checker| checker.guards_for(scope, uploads))
    }

    /// What to fetch right behind a kernel, which saves another.
    pub fn early_examination(&self, kernel: &Scope<'_>) -> Option<Examination> {
        self.with(|checker| checker.early_examination(kernel))
    }

    /// Call it if that has arrived, before telling of the kernel's end.
    pub fn take(&self, kernel: &Scope<'_>, examination: Examination) {
        self.with(|checker| checker.fetched.insert(kernel.id, examination));
    }

    fn with<T>(&self, work: impl FnOnce(&mut Checker) -> T) -> T {
        let mut checker = self.checker.lock();
        self.holder.store(this_thread(), Relaxed);
        let result = work(&mut checker);
        self.has_found_an_error.store(checker.findings.has_error, Relaxed);
        self.holder.store(0, Relaxed);
        result
    }

    fn at_the_end(&self) -> Option<MutexGuard<'_, Checker>> {
        // A thread that has panicked may hold it too.
        let is_free = self.holder.load(Relaxed) != this_thread();
        is_free.then(|| self.checker.try_lock_for(Duration::from_secs(1)))?
    }

    pub fn report_what_is_still_mapped(&self) {
        if let Some(Checker { blocks, findings, .. }) = self.at_the_end().as_deref_mut() {
            findings.still_mapped(blocks.values().filter(|block| !block.is_global));
        }
    }

    /// Says whether there was a certain error.
    pub fn finish(&self) -> bool {
        if let Some(Checker { waste, findings, .. }) = self.at_the_end().as_deref_mut() {
            waste.advise(findings);
            findings.sum_up();
        }
        self.has_found_an_error.load(Relaxed)
    }
}

impl Checker {
    fn hear(&mut self, scope: &Scope<'_>, event: &Event<'_>) -> Result<()> {
        if !matches!(event, Event::Table(Change::Created(_))) {
            self.fill_new_blocks(scope)?;
        }
        match *event {
            Event::Planned(clauses) => {
                let sent = clauses.items.iter().filter(|item| item.has(Modifiers::TO));
                self.sent = (scope.id, sent.map(|it| (it.range.start, it.range.end)).collect());
                Ok(())
            }
            Event::Table(change) => self.changed(scope, change),
            Event::Starting(Operation::Motion(motion)) => {
                let Some(block) = holder(&mut self.blocks, scope, motion.rows.device) else {
                    return Ok(());
                };
                waste::before_copy(scope.device, block, motion)
            }
            Event::Finished(Operation::Motion(motion), span) => {
                self.copied(scope, motion, span.duration());
                Ok(())
            }
            Event::Starting(Operation::Launch(launch)) => self.before_kernel(scope, launch),
            Event::Finished(Operation::Launch(_), _) => self.after_kernel(scope),
            // A race is often the cause of the fault.
            Event::Failed => {
                self.tell_sightings(scope);
                Ok(())
            }
            Event::Ended => {
                self.named.remove(&scope.id);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// A new block that is sent whole needs no pattern.
    fn guards_for(
        &mut self,
        scope: &Scope<'_>,
        uploads: &[Transfer<Source>],
    ) -> Vec<Transfer<Source>> {
        let mut guards = Vec::new();
        for upload in uploads {
            let key = (scope.device.number(), upload.device);
            if let Some(block) = self.blocks.get(&key).filter(|it| it.range.len() == upload.bytes)
                && self.unfilled.remove(&key)
            {
                guards.extend(guards::uploads(block, upload.allocation));
            }
        }
        guards
    }

    fn fill_new_blocks(&mut self, scope: &Scope<'_>) -> Result<()> {
        let keys = self.unfilled.extract_if(.., |key| key.0 == scope.device.number());
        let blocks = Vec::from_iter(keys.filter_map(|key| self.blocks.get(&key)));
        if blocks.is_empty() { Ok(()) } else { pattern::fill(scope.device, &blocks) }
    }

    fn changed(&mut self, scope: &Scope<'_>, change: &Change) -> Result<()> {
        let key = |block: &BlockView| (scope.device.number(), block.device);
        if let (
            ScopeKind::Kernel(_),
            Change::Created(block) | Change::Entered(_, block) | Change::Found(_, block),
        ) = (scope.kind, change)
        {
            self.named.entry(scope.id).or_default().push(key(block));
        }
        match change {
            Change::Created(block)
                if matches!(block.lifetime, Lifetime::Counted | Lifetime::Global) =>
            {
                let tracked = self.track(scope, block)?;
                self.blocks.insert(key(block), tracked);
            }
            Change::Entered(item, block) => {
                if let Some(block) = self.blocks.get_mut(&key(block)) {
                    stale::compare(scope, item, block, &mut self.visits)?;
                }
            }
            Change::Found(_, block) if !matches!(scope.kind, ScopeKind::Kernel(_)) => {
                self.blocks.entry(key(block)).and_modify(|block| block.results.has_escaped = true);
            }
            Change::Removed(block) => {
                if let Some(block) =
                    self.blocks.remove(&key(block)).filter(|block| !block.is_global)
                {
                    self.unmapped(scope, block)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn track(&mut self, scope: &Scope<'_>, view: &BlockView) -> Result<Tracked> {
        let mut block = Tracked {
            range: view.range,
            device: view.device,
            is_global: view.lifetime == Lifetime::Global,
            name: scope.variable(view.origin.item()),
            origin: scope.place.clone(),
            shadow: Shadow::new(view.range, &mut self.spare),
            pointers: FxHashMap::default(),
            stale: None,
            results: Results::default(),
            waste: self.waste.mapped(scope, view.range),
        };
        block.results.unfollowed = self.unfollowed;
        self.unfilled.extend((!block.is_global).then_some((scope.device.number(), block.device)));
        let (construct, sent) = &self.sent;
        if *construct != scope.id || !sent.contains(&(view.range.start, view.range.end)) {
            stale::remember_the_start(scope.device, &mut block)?;
        }
        Ok(block)
    }

    fn copied(&mut self, scope: &Scope<'_>, motion: &Motion, time: Duration) {
        let Some(block) = holder(&mut self.blocks, scope, motion.rows.device) else { return };
        block.results.allow_for(self.unfollowed);
        if let Some(target) = motion.pointer {
            block.pointers.insert(motion.rows.device, target);
            let offset = (motion.rows.device.0 - block.device.0) as usize;
            block.shadow.forget(HostRange::of_pointer(block.range.start + offset));
            block.results.uploaded(false);
            return;
        }
        self.waste.copied(scope, block, motion, time);
        match motion.direction {
            Direction::ToDevice => block.results.uploaded(true),
            Direction::FromDevice => results::downloaded(scope, block, motion, &mut self.findings),
        }
        for range in motion.host_ranges() {
            // SAFETY: the program vouches for its list item until the construct returns.
            block.shadow.copied(range, unsafe { shadow::host_bytes(range) });
            block.stale.take_if(|stale| stale.is_in(range));
        }
    }

    fn unmapped(&mut self, scope: &Scope<'_>, mut block: Tracked) -> Result<()> {
        block.results.allow_for(self.unfollowed);
        if !block.results.has_sound_guards {
            let bytes = read(scope.device, &guards::ranges(&block))?;
            let both = bytes.split_at(bytes.len() / 2).into();
            guards::inspect(scope.device, &block, both, None, &mut self.findings)?;
        }
        let is_as_copied = results::unmapped(scope, &block, &mut self.findings)?;
        self.waste.unmapped(scope, &block, is_as_copied);
        block.shadow.retire(&mut self.spare);
        Ok(())
    }
}

fn key_of_holder(
    blocks: &BTreeMap<Key, Tracked>,
    device: usize,
    address: DeviceAddress,
) -> Option<Key> {
    let (&key, block) = blocks.range(..=(device, address)).next_back()?;
    (key.0 == device && address < block.device + block.range.len()).then_some(key)
}

fn holder<'a>(
    blocks: &'a mut BTreeMap<Key, Tracked>,
    scope: &Scope<'_>,
    address: DeviceAddress,
) -> Option<&'a mut Tracked> {
    blocks.get_mut(&key_of_holder(blocks, scope.device.number(), address)?)
}
