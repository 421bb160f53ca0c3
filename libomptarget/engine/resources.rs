//! What the streams of one device share.

use std::sync::Arc;

use ferry_plugin_api::{Device, DeviceInfo};
use ferry_terms::settings::Settings;

use crate::bulk::Bulk;
use crate::pinned::Budget;
use crate::pool::Pool;

pub struct Resources {
    pub number: usize,
    pub info: DeviceInfo,
    pub driver: Arc<dyn Device>,
    pub settings: Arc<Settings>,
    pub pool: Arc<Pool>,
    pub pinned: Arc<Budget>,
    pub bulk: Bulk,
    /// Whether small blocks may share an allocation.
    pub packs: bool,
}

impl Resources {
    pub fn new(
        number: usize,
        info: DeviceInfo,
        driver: Arc<dyn Device>,
        settings: Arc<Settings>,
    ) -> Self {
        // The simulator finds an overrun only if it knows where each allocation ends.
        let threshold = settings.pool_threshold.or(info.capabilities.checks_bounds.then_some(0));
        let pool = Arc::new(Pool::new(driver.clone(), info.memory_bytes, threshold));
        let pinned = Arc::new(Budget::new(driver.clone()));
        let bulk = Bulk::new(driver.clone(), pinned.clone());
        Self { number, info, driver, settings, pool, pinned, bulk, packs: threshold != Some(0) }
    }

    /// Whether a copy costs so much more than its bytes that it pays to gather copies.
    pub fn gathers_copies(&self) -> bool {
        !self.info.capabilities.is_the_host
    }
}
