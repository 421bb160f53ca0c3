//! The program's memory that has been page-locked, by request or because it is mapped.

use std::collections::BTreeMap;
use std::sync::Arc;

use ferry_plugin_api::{Device, DeviceAddress, Error, ErrorKind, Result};
use ferry_terms::sync::Mutex;

use crate::pool::Allocation;
use ferry_mapping::{DeviceMemory, Extent};
use ferry_terms::address::HostRange;

pub struct Pins {
    driver: Arc<dyn Device>,
    by_start: Mutex<BTreeMap<usize, Pin>>,
}

struct Pin {
    range: HostRange,
    address: DeviceAddress,
    users: usize,
}

impl Pins {
    pub fn new(driver: Arc<dyn Device>) -> Self {
        Self { driver, by_start: Mutex::default() }
    }

    /// Gives the range's address for kernels. A part of a locked range may be locked again.
    ///
    /// # Safety
    /// The range stays allocated until it is unlocked.
    pub unsafe fn lock(&self, range: HostRange) -> Result<DeviceAddress> {
        let mut pins = self.by_start.lock();
        let last = pins.range_mut(..range.end).next_back().map(|(_, pin)| pin);
        match last.filter(|pin| pin.range.end > range.start) {
            Some(pin) if pin.range.contains(range) => {
                pin.users += 1;
                Ok(pin.address + (range.start - pin.range.start))
            }
            Some(pin) => {
                let message = format!("{range} extends the locked range {}", pin.range);
                Err(Error::new(ErrorKind::Unsupported, message))
            }
            None => {
                // SAFETY: the caller's contract.
                let address = unsafe { self.driver.pin(range.start as *mut u8, range.len()) }?;
                pins.insert(range.start, Pin { range, address, users: 1 });
                Ok(address)
            }
        }
    }

    /// # Safety
    /// No queued work uses the range.
    pub unsafe fn unlock(&self, host: usize) -> Result<()> {
        let mut pins = self.by_start.lock();
        let last = pins.range_mut(..=host).next_back();
        let Some((&start, pin)) = last.filter(|(_, pin)| host < pin.range.end) else {
            return Err(Error::new(ErrorKind::Unsupported, format!("{host:#x} is not locked")));
        };
        pin.users -= 1;
        if pin.users > 0 {
            return Ok(());
        }
        pins.remove(&start);
        // SAFETY: `lock` pinned it, and the caller vouches for the rest.
        unsafe { self.driver.unpin(start as *mut u8) }
    }

    /// # Safety
    /// The range stays allocated for as long as the result, which outlives the work that uses it.
    pub(crate) unsafe fn hold(self: &Arc<Self>, range: HostRange) -> Result<Held> {
        // SAFETY: the caller's contract.
        unsafe { self.lock(range) }.map(|_| Held { pins: self.clone(), start: range.start })
    }
}

pub struct Held {
    pins: Arc<Pins>,
    start: usize,
}

impl Drop for Held {
    fn drop(&mut self) {
        // SAFETY: see `hold`. It fails if the program has unlocked it too.
        let _ = unsafe { self.pins.unlock(self.start) };
    }
}

/// Device memory whose original stays locked for as long as it is mapped.
pub struct WithPin {
    pub memory: Allocation,
    pub _pin: Held,
}

impl DeviceMemory for WithPin {
    fn extent(&self) -> Extent {
        self.memory.extent()
    }

    fn escape(&self) {
        self.memory.escape();
    }
}
