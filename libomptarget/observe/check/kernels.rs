//! What is checked around each kernel, of the blocks that it can reach.

use ferry_plugin_api::DeviceAddress;
use rustc_hash::FxHashSet;

use super::block::download;
use super::examination::{Examination, Examined};
use super::{Checker, Key, guards, key_of_holder, results, sightings, stale};
use crate::event::{Scope, Submission};
use ferry_terms::error::Result;

/// A kernel that reaches more blocks is not inspected at every launch.
const MOST_BLOCKS_EVERY_TIME: usize = 64;

impl Checker {
    /// By its clauses, by an argument that is a device address, or from those by attached pointers. It
    /// stops following pointers after `most`, and says whether it got to the end.
    fn reachable(
        &self,
        scope: &Scope<'_>,
        launch: &Submission,
        mut most: usize,
    ) -> (Vec<Key>, bool) {
        let holder = |address| key_of_holder(&self.blocks, scope.device.number(), address);
        let mut pending = self.named.get(&scope.id).cloned().unwrap_or_default();
        pending.extend(launch.arguments.iter().filter_map(|&value| holder(DeviceAddress(value))));
        let (mut reached, mut seen, mut is_whole) = (Vec::new(), FxHashSet::default(), true);
        while let Some(key) = pending.pop() {
            if let Some(block) = self.blocks.get(&key).filter(|_| seen.insert(key)) {
                reached.push(key);
                match most.checked_sub(block.pointers.len()) {
                    Some(left) => {
                        pending
                            .extend(block.pointers.values().filter_map(|&target| holder(target)));
                        most = left;
                    }
                    None => is_whole = false,
                }
            }
        }
        (reached, is_whole)
    }

    pub(super) fn before_kernel(&mut self, scope: &Scope<'_>, launch: &Submission) -> Result<()> {
        let (mut reached, is_whole) = self.reachable(scope, launch, MOST_BLOCKS_EVERY_TIME);
        let is_small = is_whole && reached.len() <= MOST_BLOCKS_EVERY_TIME;
        let is_inspected = is_small || self.visits.is_due(&scope.place, None);
        match (is_whole, is_inspected) {
            (true, _) => {}
            (false, true) => reached = self.reachable(scope, launch, usize::MAX).0,
            (false, false) => self.unfollowed += 1,
        }
        for key in &reached {
            let Some(block) = self.blocks.get_mut(key) else { continue };
            block.results.allow_for(self.unfollowed);
            stale::reaches_kernel(scope, block, &mut self.findings);
            if is_inspected {
                results::before_kernel(scope.device, block)?;
            }
            block.results.used_by(scope, is_inspected);
            block.results.last_trip_count = launch.geometry.trip_count;
        }
        reached.retain(|key| is_inspected && self.blocks.get(key).is_some_and(|it| !it.is_global));
        self.named.insert(scope.id, reached);
        Ok(())
    }

    pub(super) fn tell_sightings(&mut self, scope: &Scope<'_>) {
        for finding in scope.device.driver().take_findings() {
            let key = key_of_holder(&self.blocks, scope.device.number(), finding.address);
            sightings::add(
                scope,
                finding,
                key.and_then(|key| self.blocks.get(&key)),
                &mut self.findings,
            );
        }
    }

    fn examination(&self, keys: &[Key]) -> Examination {
        Examination::of(keys.iter().filter_map(|key| self.blocks.get_key_value(key)))
    }

    pub(super) fn early_examination(&self, scope: &Scope<'_>) -> Option<Examination> {
        let reached = self.named.get(&scope.id)?;
        (1..=MOST_BLOCKS_EVERY_TIME).contains(&reached.len()).then(|| self.examination(reached))
    }

    pub(super) fn after_kernel(&mut self, scope: &Scope<'_>) -> Result<()> {
        self.tell_sightings(scope);
        let reached = self.named.remove(&scope.id).unwrap_or_default();
        if let Some(examination) = self.fetched.remove(&scope.id) {
            return self.judge(scope, &examination);
        }
        for keys in reached.chunks(MOST_BLOCKS_EVERY_TIME) {
            // One wait serves them all.
            let mut examination = self.examination(keys);
            // SAFETY: they go to its own bytes.
            unsafe { download(scope.device, &mut examination.downloads) }?;
            self.judge(scope, &examination)?;
        }
        Ok(())
    }

    fn judge(&mut self, kernel: &Scope<'_>, examination: &Examination) -> Result<()> {
        for Examined { key, guards, sample } in examination.blocks() {
            let Some(block) = self.blocks.get_mut(&key) else { continue };
            let culprit = Some(kernel).filter(|_| block.results.had_sound_guards);
            guards::inspect(kernel.device, block, guards, culprit, &mut self.findings)?;
            block.results.after_kernel(sample);
        }
        Ok(())
    }
}
