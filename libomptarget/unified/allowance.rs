//! Keeps managed memory within what the card has free. A GPU can hang beyond that.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

use ferry_plugin_api::Device;

static TAKEN: AtomicU64 = AtomicU64::new(0);

/// The right to that many bytes, until it is dropped.
pub struct Allowance(u64);

impl Allowance {
    /// The driver does not tell how much has moved to the card, so all of it is taken to be still to come.
    pub fn take(device: &dyn Device, bytes: usize) -> Option<Self> {
        let (room, bytes) = (device.room_for_managed().ok()?, bytes as u64);
        let add = |taken: u64| taken.checked_add(bytes).filter(|&all| all <= room);
        TAKEN.try_update(SeqCst, SeqCst, add).ok().map(|_| Self(bytes))
    }
}

impl Drop for Allowance {
    fn drop(&mut self) {
        TAKEN.fetch_sub(self.0, SeqCst);
    }
}
