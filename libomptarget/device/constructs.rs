//! The constructs: plan under the table's lock, run the plan without it, then settle.

use super::watched::Watch;
use super::{Device, fault};
use crate::error::{Error, Result};
use crate::exec::{Geometry, Kernel, Lane};
use crate::mapping::{Clauses, Leaving, Plan};
use crate::observe::{self, Event, Scope};

pub struct TargetRegion {
    /// What the host knows the kernel by.
    pub host_address: usize,
    pub geometry: Geometry,
    pub nowait: bool,
}

impl Device {
    /// Lets other constructs go on after one has failed, though its copies may not have landed.
    pub fn abandon(&self, plan: &mut Plan) {
        self.table.settle(plan);
    }
}

/// One construct on its way through a device.
pub struct Construct<'a> {
    device: &'a Device,
    clauses: &'a Clauses,
    plan: &'a mut Plan,
    /// There only if somebody listens.
    watch: Option<Watch<'a>>,
}

impl<'a> Construct<'a> {
    #[inline]
    pub fn new(
        device: &'a Device,
        clauses: &'a Clauses,
        plan: &'a mut Plan,
        scope: Option<&'a Scope<'a>>,
    ) -> Self {
        Self { device, clauses, plan, watch: scope.map(Watch::new) }
    }

    #[inline]
    pub fn perform(mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let Some(scope) = self.watch.as_ref().map(|watch| watch.scope) else {
            return work(&mut self);
        };
        self.plan.changes = Some(Vec::new());
        scope.emit(&Event::Began(Some(self.clauses)));
        work(&mut self).map(|()| scope.emit(&Event::Ended))
    }

    /// Gives the device's address for each of the clauses' lookups.
    pub fn enter_data(&mut self) -> Result<&[u64]> {
        let (table, executor) = (&self.device.table, &self.device.executor);
        // A watcher is told of each copy as it happens.
        let may_defer = self.clauses.lookups.is_empty() && self.watch.is_none();
        if self.enter(may_defer)? && executor.is_worth_deferring(self.plan) {
            executor.defer_uploads(self.plan)?;
            // Another thread may have given an address out meanwhile, and found nothing to land.
            if table.lock().touches_exposed(self.plan) {
                executor.land_deferred()?;
            }
            self.settle();
        } else {
            self.finish()?;
        }
        Ok(&self.plan.addresses)
    }

    pub fn exit_data(&mut self) -> Result<()> {
        self.device.table.plan(|table| table.exit(self.clauses, Leaving::Data, self.plan))?;
        self.report_plan();
        self.finish()
    }

    pub fn update(&mut self) -> Result<()> {
        self.device.table.plan(|table| table.update(self.clauses, self.plan))?;
        self.report_changes();
        self.finish()
    }

    /// Returns when the kernel has finished and its data is back.
    pub fn run(&mut self, region: &TargetRegion) -> Result<()> {
        let device = self.device;
        let ready = device.kernel(region.host_address)?;
        self.enter(false)?;
        self.check_is_reachable()?;
        device.executor.land_deferred()?;
        device.executor.with_lane(|lane| self.run_on(lane, &ready.kernel, region))?;
        self.settle();
        if self.plan.has_references() {
            self.leave(Leaving::Rest)?;
            self.finish()?;
        }
        Ok(())
    }

    /// Says whether nothing outside the runtime can know where the plan's copies go. That needs
    /// `is_quiet`: the construct itself neither runs a kernel nor gives out an address.
    fn enter(&mut self, is_quiet: bool) -> Result<bool> {
        let executor = &self.device.executor;
        let guarded = self.watch.as_ref().and_then(|_| observe::guarding(executor));
        let allocator = guarded.as_ref().map_or(executor as _, |guarded| guarded as _);
        let is_unseen = self.device.table.plan(|table| {
            table.enter(self.clauses, allocator, self.plan)?;
            let is_unseen = is_quiet && !table.touches_exposed(self.plan);
            if !is_unseen {
                table.expose();
            }
            Ok(is_unseen)
        })?;
        self.report_plan();
        Ok(is_unseen)
    }

    /// With unified memory a kernel gets the host's own addresses, which not every GPU can use.
    fn check_is_reachable(&self) -> Result<()> {
        let Self { device, clauses, .. } = *self;
        if !clauses.unified_memory || device.info().capabilities.reaches_pageable_memory {
            return Ok(());
        }
        let mut passed = clauses.lookups.iter().zip(&self.plan.addresses);
        let Some((lookup, _)) = passed.find(|&(lookup, &address)| {
            let is_as_on_host = address != 0 && address == lookup.base as u64;
            is_as_on_host && device.driver().is_pageable(lookup.range.start as *const u8)
        }) else {
            return Ok(());
        };
        let name = lookup.name.expression().unwrap_or_else(|| format!("{:#x}", lookup.base));
        let what =
            format!("the program requires unified_shared_memory, but {name} is out of reach");
        Err(Error::new(what)
            .note("This GPU can use only pinned and managed host memory, and what map(close, ...) copies.")
            .note(device.kind.unified_memory_advice()))
    }

    fn leave(&mut self, leaving: Leaving) -> Result<()> {
        self.device.table.plan(|table| table.exit(self.clauses, leaving, self.plan))?;
        self.report_changes();
        Ok(())
    }

    fn settle(&mut self) {
        self.device.table.settle(self.plan);
        self.report_changes();
    }

    #[inline]
    fn report_plan(&mut self) {
        if let Some(watch) = &self.watch {
            watch.scope.emit(&Event::Planned(self.clauses));
            watch.report_changes(self.plan);
        }
    }

    #[inline]
    fn report_changes(&mut self) {
        if let Some(watch) = &self.watch {
            watch.report_changes(self.plan);
        }
    }

    fn finish(&mut self) -> Result<()> {
        let executor = &self.device.executor;
        match &mut self.watch {
            Some(watch) if self.plan.has_transfers() => {
                executor.land_deferred()?;
                executor.with_lane(|lane| {
                    watch.upload(lane, self.plan)?;
                    watch.download_and_wait(lane, self.plan)
                })?;
            }
            _ => executor.transfer(self.plan)?,
        }
        self.settle();
        Ok(())
    }

    fn run_on(&mut self, lane: &mut Lane, kernel: &Kernel, region: &TargetRegion) -> Result<()> {
        let (device, clauses, geometry) = (self.device, self.clauses, &region.geometry);
        match &mut self.watch {
            Some(watch) => {
                watch.report_privates(clauses, self.plan, true);
                watch.upload(lane, self.plan)?;
            }
            None => lane.upload(self.plan)?,
        }
        // To queue the copies back behind the kernel saves a wait, but keeps the new blocks claimed
        // while it runs. That would hold up a region that could run beside this one.
        let is_alone =
            || device.executor.gathers_copies() && !region.nowait && !device.executor.is_shared();
        if self.plan.has_claims() && !is_alone() {
            lane.wait()?;
            self.settle();
        }
        let grid = lane.prepare(kernel, geometry, &clauses.arguments, self.plan)?;
        let mut launch_and_wait = || {
            match &mut self.watch {
                Some(watch) => watch.launch(lane, kernel, geometry, &grid)?,
                None => lane.launch(kernel, geometry, &grid)?,
            }
            if self.plan.has_claims() {
                self.leave(Leaving::OwnBlocks)?;
            }
            let Some(watch) = &mut self.watch else { return lane.download_and_wait(self.plan) };
            watch.download_and_wait(lane, self.plan)?;
            watch.report_privates(clauses, self.plan, false);
            Ok(())
        };
        launch_and_wait().map_err(|error| fault::explain(error, device, kernel, &grid, clauses))
    }
}
