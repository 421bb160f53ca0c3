//! The table as threads share it.

#[cfg(not(test))]
use parking_lot::{Condvar, Mutex, MutexGuard};

#[cfg(test)]
use super::interleavings::sync::{Condvar, Mutex, MutexGuard};
use super::plan::Plan;
use super::table::{Obstacle, Planned, Table};
use crate::error::Result;

#[derive(Default)]
pub struct SharedTable {
    table: Mutex<Table>,
    settled: Condvar,
}

impl SharedTable {
    /// Repeats `attempt` until no other construct's claim is in its way.
    #[inline]
    pub fn plan<T>(&self, mut attempt: impl FnMut(&mut Table) -> Planned<T>) -> Result<T> {
        let mut table = self.table.lock();
        loop {
            match attempt(&mut table) {
                Ok(value) => return Ok(value),
                Err(Obstacle::Failed(error)) => return Err(error),
                Err(Obstacle::Busy) => self.settled.wait(&mut table),
            }
        }
    }

    /// Call it when the plan's copies have landed.
    pub fn settle(&self, plan: &mut Plan) {
        if plan.has_claims() {
            self.table.lock().settle(plan);
            self.settled.notify_all();
        }
    }

    pub fn lock(&self) -> MutexGuard<'_, Table> {
        self.table.lock()
    }
}
