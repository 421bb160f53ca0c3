//! The constructs: plan under the table's lock, run the plan without it, then settle.

use super::Device;
use crate::error::{Error, Result};
use crate::exec::{Geometry, Kernel, Lane};
use crate::mapping::{Clauses, Leaving, Plan};
use crate::observe;

pub struct TargetRegion {
    /// What the host knows the kernel by.
    pub host_address: usize,
    pub geometry: Geometry,
    pub nowait: bool,
}

impl Device {
    pub fn enter_data(&self, clauses: &Clauses, plan: &mut Plan) -> Result<()> {
        let is_unseen = self.table.plan(|table| {
            table.enter(clauses, &self.executor, plan)?;
            let is_unseen = clauses.lookups.is_empty() && !table.touches_exposed(plan);
            if !is_unseen {
                table.expose();
            }
            Ok(is_unseen)
        })?;
        observe::transfers(self.number(), plan);
        if is_unseen && self.executor.is_worth_deferring(plan) {
            self.executor.defer_uploads(plan)?;
            // Another thread may have given an address out meanwhile, and found nothing to land.
            if self.table.lock().touches_exposed(plan) {
                self.executor.land_deferred()?;
            }
        } else {
            self.executor.transfer(plan)?;
        }
        self.table.settle(plan);
        Ok(())
    }

    pub fn exit_data(&self, clauses: &Clauses, plan: &mut Plan) -> Result<()> {
        self.table.plan(|table| table.exit(clauses, Leaving::Data, plan))?;
        self.finish(plan)
    }

    pub fn update(&self, clauses: &Clauses, plan: &mut Plan) -> Result<()> {
        self.table.plan(|table| table.update(clauses, plan))?;
        self.finish(plan)
    }

    fn finish(&self, plan: &mut Plan) -> Result<()> {
        observe::transfers(self.number(), plan);
        self.executor.transfer(plan)?;
        self.table.settle(plan);
        Ok(())
    }

    /// Returns when the kernel has finished and its data is back.
    pub fn run(&self, region: &TargetRegion, clauses: &Clauses, plan: &mut Plan) -> Result<()> {
        let ready = self.kernel(region.host_address)?;
        self.table.plan(|table| {
            table.enter(clauses, &self.executor, plan)?;
            table.expose();
            Ok(())
        })?;
        self.executor.land_deferred()?;
        self.executor.with_lane(|lane| self.run_on(lane, &ready.kernel, region, clauses, plan))?;
        self.table.settle(plan);
        if plan.has_references() {
            self.table.plan(|table| table.exit(clauses, Leaving::Rest, plan))?;
            self.finish(plan)?;
        }
        Ok(())
    }

    fn run_on(
        &self,
        lane: &mut Lane,
        kernel: &Kernel,
        region: &TargetRegion,
        clauses: &Clauses,
        plan: &mut Plan,
    ) -> Result<()> {
        observe::transfers(self.number(), plan);
        lane.upload(plan)?;
        // To queue the copies back behind the kernel saves a wait, but keeps the new blocks claimed
        // while it runs. That would hold up a region that could run beside this one.
        let is_alone =
            self.executor.gathers_copies() && !region.nowait && !self.executor.is_shared();
        if plan.has_claims() && !is_alone {
            lane.wait()?;
            self.table.settle(plan);
        }
        let blame = |error: Error| explain_fault(error, kernel, clauses, plan);
        lane.launch(kernel, &region.geometry, &clauses.arguments, plan).map_err(blame)?;
        if plan.has_claims() {
            self.table.plan(|table| table.exit(clauses, Leaving::OwnBlocks, plan))?;
            observe::downloads(self.number(), plan);
        }
        lane.download_and_wait(plan).map_err(|error| explain_fault(error, kernel, clauses, plan))
    }
}

/// The commonest cause of a fault is a pointer to data that was never mapped.
#[cold]
fn explain_fault(error: Error, kernel: &Kernel, clauses: &Clauses, plan: &Plan) -> Error {
    if !error.is_device_fault() {
        return error;
    }
    let lookups = clauses.lookups.iter().zip(&plan.addresses);
    let unmapped = lookups.filter(|&(lookup, &address)| lookup.base as u64 == address);
    let note = |(lookup, address): (&crate::mapping::Lookup, &u64)| {
        let name = lookup.name.expression().unwrap_or_else(|| "a pointer".into());
        format!("{name} ({address:#x}) leads to no mapped data, so the kernel got it unchanged.")
    };
    let unmapped = unmapped.filter(|_| !clauses.unified_memory).map(note);
    error.renamed("the kernel failed").note(format!("kernel {}", kernel.name)).notes(unmapped)
}
