//! The runtime's own page-locked buffers, within a budget for each device.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ferry_plugin_api::{Device, DeviceAddress, MemoryKind};

const BUDGET_BYTES: usize = 64 << 20;

pub struct Budget {
    driver: Arc<dyn Device>,
    left: AtomicUsize,
}

pub struct Pinned {
    budget: Arc<Budget>,
    start: DeviceAddress,
    bytes: usize,
}

impl Budget {
    pub fn new(driver: Arc<dyn Device>) -> Self {
        Self { driver, left: AtomicUsize::new(BUDGET_BYTES) }
    }

    /// A buffer only makes copies faster, so there is no error: without one, copy directly.
    pub fn take(self: &Arc<Self>, bytes: usize) -> Option<Pinned> {
        self.left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(bytes)).ok()?;
        // What the driver refuses stays off the budget, so it is not asked for ever.
        let start = self.driver.allocate(MemoryKind::Pinned, bytes).ok()?;
        Some(Pinned { budget: self.clone(), start, bytes })
    }
}

impl Pinned {
    pub fn at(&self, offset: usize) -> *mut u8 {
        debug_assert!(offset <= self.bytes);
        (self.start + offset).0 as *mut u8
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: its owner has waited for the copies that use it.
        let _ = unsafe { self.budget.driver.free(MemoryKind::Pinned, self.start) };
        self.budget.left.fetch_add(self.bytes, Relaxed);
    }
}
