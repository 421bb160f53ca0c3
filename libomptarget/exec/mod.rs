//! Runs a [`Plan`] on a device: what every GPU needs, written once for all plugins.
//!
//! A construct borrows a [`Lane`], queues all of its work there, and waits once. Threads never
//! share a lane, so they do not wait for each other's device time.

mod bulk;
mod deferred;
mod grid;
mod lane;
mod pinned;
mod pins;
mod pool;
mod reduction;
mod staging;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ferry_plugin_api::{Device, DeviceInfo, MemoryKind};
use parking_lot::Mutex;

pub use grid::{Geometry, Grid, Kernel};
pub use lane::{Lane, thread_limit};

use crate::address::HostRange;
use crate::error::{Context, Result};
use crate::mapping::{Allocator, Memory, Plan};
use crate::settings::{Demand, settings};

/// What the lanes of one device share.
pub struct Resources {
    pub number: usize,
    pub info: DeviceInfo,
    pub driver: Arc<dyn Device>,
    pub pins: Arc<pins::Pins>,
    pool: Arc<pool::Pool>,
    pinned: Arc<pinned::Budget>,
    bulk: bulk::Bulk,
}

pub struct Executor {
    pub resources: Arc<Resources>,
    #[expect(clippy::vec_box, reason = "a lane is moved in and out for every construct")]
    idle_lanes: Mutex<Vec<Box<Lane>>>,
    lane_count: AtomicUsize,
    deferred: deferred::Deferred,
}

impl Executor {
    pub fn new(number: usize, info: DeviceInfo, driver: Arc<dyn Device>) -> Self {
        // The simulator finds an overrun only if it knows where each allocation ends.
        let unpooled = info.target.is_simulated().then_some(0);
        let threshold = settings().pool_threshold.or(unpooled);
        let pool = pool::Pool::new(driver.clone(), info.memory_bytes, threshold);
        let resources = Resources {
            number,
            info,
            pins: Arc::new(pins::Pins::new(driver.clone())),
            pool: Arc::new(pool),
            pinned: Arc::new(pinned::Budget::new(driver.clone())),
            bulk: bulk::Bulk::default(),
            driver,
        };
        Self {
            resources: Arc::new(resources),
            idle_lanes: Mutex::default(),
            lane_count: AtomicUsize::new(0),
            deferred: deferred::Deferred::default(),
        }
    }

    /// `work` waits for all that it queues.
    #[inline]
    pub fn with_lane<T>(&self, work: impl FnOnce(&mut Lane) -> Result<T>) -> Result<T> {
        let idle = self.idle_lanes.lock().pop();
        let mut lane = idle.map_or_else(|| self.new_lane(), Ok)?;
        let result = work(&mut lane);
        match result {
            Ok(_) => self.idle_lanes.lock().push(lane),
            Err(_) => {
                self.lane_count.fetch_sub(1, Ordering::Relaxed);
                lane.abandon();
            }
        }
        result
    }

    #[cold]
    fn new_lane(&self) -> Result<Box<Lane>> {
        let queue = self.resources.driver.create_queue().context(|| "cannot create a stream")?;
        let number = self.lane_count.fetch_add(1, Ordering::Relaxed);
        log::debug!("device {} has a new stream, number {number}", self.resources.number);
        Ok(Box::new(Lane::new(number, self.resources.clone(), queue)))
    }

    /// Whether another thread has a lane too.
    pub fn is_shared(&self) -> bool {
        self.lane_count.load(Ordering::Relaxed) > self.idle_lanes.lock().len() + 1
    }

    /// Whether a copy costs so much more than its bytes that it pays to gather copies.
    pub fn gathers_copies(&self) -> bool {
        self.resources.info.capabilities.prefers_staged_copies
    }

    /// Runs a plan's copies to their end, after any that were deferred.
    pub fn transfer(&self, plan: &mut Plan) -> Result<()> {
        self.land_deferred()?;
        if !plan.has_transfers() {
            return Ok(());
        }
        self.with_lane(|lane| {
            lane.upload(plan)?;
            lane.download_and_wait(plan)
        })
    }

    pub fn release_idle_memory(&self) {
        self.resources.pool.empty();
    }

    /// Memory for the program to manage, or for the runtime's own tables.
    pub fn allocate(&self, kind: MemoryKind, bytes: usize) -> ferry_plugin_api::Result<Memory> {
        Ok(Arc::new(self.resources.pool.allocate(kind, bytes)?))
    }
}

impl Allocator for Executor {
    fn allocate(
        &self,
        bytes: usize,
        original: Option<HostRange>,
    ) -> ferry_plugin_api::Result<Memory> {
        let memory = self.resources.pool.allocate(MemoryKind::Device, bytes)?;
        let demand = settings().pin_mapped_data;
        match original.filter(|_| demand != Demand::Never).map(|it| self.resources.pins.hold(it)) {
            Some(Ok(pin)) => Ok(Arc::new(pins::WithPin { memory, _pin: pin })),
            Some(Err(cause)) if demand == Demand::Mandatory => Err(cause),
            _ => Ok(Arc::new(memory)),
        }
    }

    fn packs(&self) -> bool {
        settings().pool_threshold != Some(0)
    }
}
