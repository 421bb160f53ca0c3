//! The table as threads share it. Nothing here allocates, frees or waits under its lock.

use std::ops::{Deref, DerefMut};

use ferry_plugin_api::Fence;
use ferry_terms::error::{Context, Result};
use ferry_terms::sync::{Condvar, Mutex, MutexGuard};

use crate::block::{Obstacle, Planned};
use crate::clauses::Clauses;
use crate::exit::Leaving;
use crate::layout::{self, Request, Sharing};
use crate::memory::{Allocator, Memory};
use crate::passage::Passage;
use crate::plan::Plan;
use crate::table::Table;

#[derive(Default)]
pub struct SharedTable {
    state: Mutex<State>,
    settled: Condvar,
}

#[derive(Default)]
struct State {
    table: Table,
    arrivals: Vec<Arrival>,
}

/// The claims of a region whose kernel is running. They end when its copies have landed.
struct Arrival {
    pass: u64,
    fence: Fence,
    claims: Vec<usize>,
}

impl State {
    /// Gives the plan its claims back, and gives the fence, to be dropped with no lock held.
    fn reclaim(&mut self, pass: u64, plan: &mut Plan) -> Option<Fence> {
        let index = self.arrivals.iter().position(|arrival| arrival.pass == pass)?;
        let Arrival { fence, claims, .. } = self.arrivals.swap_remove(index);
        plan.claims = claims;
        Some(fence)
    }
}

pub struct Locked<'a>(MutexGuard<'a, State>);

impl Deref for Locked<'_> {
    type Target = Table;

    fn deref(&self) -> &Table {
        &self.0.table
    }
}

impl DerefMut for Locked<'_> {
    fn deref_mut(&mut self) -> &mut Table {
        &mut self.0.table
    }
}

impl SharedTable {
    pub fn lock(&self) -> Locked<'_> {
        Locked(self.state.lock())
    }

    /// Repeats `attempt` until no other construct's claim is in its way.
    #[inline]
    pub fn plan<T>(&self, attempt: impl FnMut(&mut Table) -> Planned<T>) -> Result<T> {
        self.plan_and_hold(self.lock(), attempt).map(|(value, _)| value)
    }

    #[inline]
    fn plan_and_hold<'a, T>(
        &'a self,
        mut table: Locked<'a>,
        mut attempt: impl FnMut(&mut Table) -> Planned<T>,
    ) -> Result<(T, Locked<'a>)> {
        loop {
            match attempt(&mut table) {
                Ok(value) => return Ok((value, table)),
                Err(Obstacle::Failed(error)) => return Err(error),
                Err(Obstacle::Busy(pass)) => table = self.wait_for(pass, table)?,
            }
        }
    }

    #[cold]
    fn wait_for<'a>(&'a self, pass: u64, mut table: Locked<'a>) -> Result<Locked<'a>> {
        let Some(arrival) = table.0.arrivals.iter().find(|arrival| arrival.pass == pass) else {
            self.settled.wait(&mut table.0);
            return Ok(table);
        };
        let fence = arrival.fence.clone();
        drop(table);
        fence.wait().context(|| "another construct's copy failed")?;
        let (mut table, mut plan) = (self.lock(), Plan::default());
        let landed = table.0.reclaim(pass, &mut plan);
        // The region still has its counts, so no block goes.
        table.settle(&mut plan);
        drop((table, landed, fence));
        Ok(self.lock())
    }

    /// # Safety
    /// The items' host memory stays allocated while they are mapped.
    unsafe fn allocate(plan: &mut Plan, allocator: &dyn Allocator, sharing: Sharing) -> Result<()> {
        plan.requests.clear();
        plan.requests.extend(plan.wanted.iter().map(|it| Request::new(it.range, it.base, it.name)));
        // SAFETY: the caller's contract.
        unsafe { layout::place(&mut plan.requests, allocator, sharing) }
    }

    /// Gives the table as the construct has left it.
    ///
    /// # Safety
    /// The items' host memory stays allocated while they are mapped.
    #[inline]
    pub unsafe fn enter(
        &self,
        clauses: &Clauses,
        allocator: &dyn Allocator,
        sharing: Sharing,
        plan: &mut Plan,
    ) -> Result<Locked<'_>> {
        loop {
            let (has_memory, mut table) =
                self.plan_and_hold(self.lock(), |table| table.survey(clauses, plan))?;
            if has_memory {
                table.enter(clauses, plan);
                return Ok(table);
            }
            drop(table);
            // SAFETY: the caller's contract.
            unsafe { Self::allocate(plan, allocator, sharing) }?;
        }
    }

    /// Enters and leaves a region in one step, if it can without waiting, and says whether it did.
    /// Otherwise nothing has changed. `lend` is shown the memory that it uses, under the table's lock.
    ///
    /// # Safety
    /// The items' host memory stays allocated until this returns.
    #[inline]
    pub unsafe fn pass_through(
        &self,
        clauses: &Clauses,
        allocator: &dyn Allocator,
        passage: Passage,
        plan: &mut Plan,
        mut lend: impl FnMut(&Memory),
    ) -> bool {
        loop {
            let mut table = self.lock();
            if table.pass_if_present(clauses, plan, &mut lend) {
                return true;
            }
            let Ok(has_memory) = table.survey(clauses, plan) else { return false };
            if !table.lets_pass(clauses, passage, plan) {
                return false;
            }
            if has_memory {
                table.enter(clauses, plan);
                table.expose();
                table.lend(clauses, &mut lend);
                table.settle(plan);
                let left = table.exit(clauses, Leaving::Region, plan);
                assert!(left.is_ok(), "the survey has found each block usable");
                table.settle(plan);
                plan.memory().iter().for_each(lend);
                return true;
            }
            drop(table);
            // SAFETY: so little is never pinned, so the host's memory is not used.
            if unsafe { Self::allocate(plan, allocator, Sharing::Together) }.is_err() {
                plan.clear();
                return false;
            }
        }
    }

    /// The same for an update.
    pub fn pass_update(
        &self,
        clauses: &Clauses,
        plan: &mut Plan,
        lend: impl FnMut(&Memory),
    ) -> bool {
        let mut table = self.lock();
        table.update(clauses, plan).map(|()| plan.memory().iter().for_each(lend)).is_ok()
    }

    /// Leaves a fence in place of the plan's claims, so that nobody waits for its kernel.
    pub fn settle_at(&self, fence: Fence, plan: &mut Plan) {
        let claims = std::mem::take(&mut plan.claims);
        self.state.lock().arrivals.push(Arrival { pass: plan.entered_in, fence, claims });
        self.settled.notify_all();
    }

    /// Ends a region whose kernel has finished. Says whether the downloads that were foreseen, and
    /// have been fetched, are the right ones. If not, the plan has those.
    #[inline]
    pub fn leave(&self, clauses: &Clauses, has_fetched: bool, plan: &mut Plan) -> Result<bool> {
        let mut table = self.lock();
        let fence = table.0.reclaim(plan.entered_in, plan);
        let mut are_right = has_fetched && table.is_undisturbed(plan);
        // Then just the blocks that it claims go, and no other construct has claimed any.
        if are_right && fence.is_some() {
            table.lower_counts(clauses.items.iter());
            drop(table);
            return Ok(true);
        }
        table.settle(plan);
        self.plan_and_hold(table, |table| {
            are_right &= table.is_undisturbed(plan);
            table.exit(clauses, Leaving::Region, plan)
        })?;
        if are_right {
            plan.downloads.clear();
        }
        Ok(are_right)
    }

    /// Call it when the plan's copies have landed.
    #[inline]
    pub fn settle(&self, plan: &mut Plan) {
        if plan.has_claims() {
            self.lock().settle(plan);
            self.settled.notify_all();
        }
    }
}
