//! What is checked around each kernel, of the blocks that it can reach.

use ferry_plugin_api::DeviceAddress;
use rustc_hash::FxHashSet;

use super::block::{Tracked, read};
use super::{Checker, Key, guards, key_of_holder, results, sightings, stale};
use crate::event::{Scope, Submission};
use ferry_terms::error::Result;

/// A kernel that reaches more blocks is not inspected at every launch.
const MOST_BLOCKS_EVERY_TIME: usize = 64;

/// A block's first guard, its sample and its second guard, in as few pieces as they make.
fn examined(block: &Tracked) -> Vec<(DeviceAddress, usize)> {
    let [before, after] = guards::ranges(block);
    let mut ranges = [&[before], &results::sample(block)[..], &[after]].concat();
    ranges.dedup_by(|next, kept| {
        let is_joined = kept.0 + kept.1 == next.0;
        kept.1 += if is_joined { next.1 } else { 0 };
        is_joined
    });
    ranges
}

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

    pub(super) fn after_kernel(&mut self, scope: &Scope<'_>) -> Result<()> {
        self.tell_sightings(scope);
        let reached = self.named.remove(&scope.id).unwrap_or_default();
        for keys in reached.chunks(MOST_BLOCKS_EVERY_TIME) {
            // One wait serves them all.
            let blocks = keys.iter().filter_map(|key| self.blocks.get(key));
            let bytes = read(scope.device, &Vec::from_iter(blocks.flat_map(examined)))?;
            let mut rest = &bytes[..];
            let mut take = |count| rest.split_off(..count).expect("it was read");
            for key in keys {
                let Some(block) = self.blocks.get_mut(key) else { continue };
                let sample_bytes = results::sample(block).iter().map(|range| range.1).sum();
                let guard_bytes = guards::ranges(block)[0].1;
                let [before, sample, after] =
                    [guard_bytes, sample_bytes, guard_bytes].map(&mut take);
                let culprit = Some(scope).filter(|_| block.results.had_sound_guards);
                guards::inspect(scope.device, block, [before, after], culprit, &mut self.findings)?;
                block.results.after_kernel(sample);
            }
        }
        Ok(())
    }
}
