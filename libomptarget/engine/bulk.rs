//! Large copies of pageable memory.
//!
//! The driver passes such memory through a pinned buffer on one thread, at a fraction of the bus's
//! speed. Here several threads each feed two buffers, filling one while the other is on the bus.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ferry_plugin_api::{Device, DeviceAddress, Place, Queue, Result};
use ferry_process::helpers;
use ferry_terms::sync::Mutex;

use crate::pinned::{Budget, Pinned};

const CHUNK_BYTES: usize = 2 << 20;

/// A feeder's buffers take about as long to pin as it then saves on this many bytes. So a program
/// that copies little never pays for them.
const BYTES_TO_EARN_A_FEEDER: usize = 48 << 20;

pub struct Bulk {
    driver: Arc<dyn Device>,
    pinned: Arc<Budget>,
    idle: Mutex<Vec<Feeder>>,
    feeder_count: AtomicUsize,
    bytes_seen: AtomicUsize,
}

struct Slot {
    queue: Box<dyn Queue>,
    buffer: Pinned,
}

type Feeder = [Slot; 2];

/// The feeders that work on one copy.
pub struct Crew<'a> {
    bulk: &'a Bulk,
    feeders: Vec<Feeder>,
}

impl Bulk {
    pub fn new(driver: Arc<dyn Device>, pinned: Arc<Budget>) -> Self {
        let (feeder_count, bytes_seen) = Default::default();
        Self { driver, pinned, idle: Mutex::default(), feeder_count, bytes_seen }
    }

    pub fn may_take(bytes: usize) -> bool {
        bytes >= 2 * CHUNK_BYTES
    }

    /// `None` if the driver would do as well.
    #[inline]
    pub fn crew_for(&self, host: *const u8, bytes: usize) -> Option<Crew<'_>> {
        let is_worth_it = Self::may_take(bytes) && self.driver.kind_at(host.addr()).is_none();
        is_worth_it.then(|| self.hire(bytes)).filter(|crew| crew.feeders.len() > 1)
    }

    fn hire(&self, bytes: usize) -> Crew<'_> {
        let earned = (self.bytes_seen.fetch_add(bytes, Relaxed) + bytes) / BYTES_TO_EARN_A_FEEDER;
        let allowed = Some(earned.min(helpers::most_threads())).filter(|&count| count > 1);
        let slot = || {
            let queue = self.driver.create_queue().ok()?;
            Some(Slot { queue, buffer: self.pinned.take(CHUNK_BYTES)? })
        };
        let fresh = || {
            let count_one = |count| (count < allowed?).then_some(count + 1);
            self.feeder_count.fetch_update(Relaxed, Relaxed, count_one).ok()?;
            Some([slot()?, slot()?])
        };
        let idle = || self.idle.lock().pop();
        let feeders = std::iter::from_fn(|| idle().or_else(fresh)).take(bytes / CHUNK_BYTES);
        Crew { bulk: self, feeders: feeders.collect() }
    }
}

/// The offset and length of each chunk that is still to do.
type Chunks<'a> = &'a (dyn Fn() -> Option<(usize, usize)> + Sync);

impl Crew<'_> {
    /// Returns when the bytes have landed.
    ///
    /// # Safety
    /// Both ranges are valid.
    pub unsafe fn upload(self, to: DeviceAddress, from: *const u8, bytes: usize) -> Result<()> {
        let from = from as usize;
        self.share(bytes, |[slot, other], next| {
            while let Some((offset, bytes)) = next() {
                slot.queue.wait()?;
                let buffer = slot.buffer.at(0);
                // SAFETY: the chunk lies in both ranges, and the buffer's last copy has ended.
                unsafe {
                    buffer.copy_from_nonoverlapping((from + offset) as *const u8, bytes);
                    slot.queue.copy(Place::Device(to + offset), Place::Host(buffer), bytes)?;
                }
                std::mem::swap(slot, other);
            }
            slot.queue.wait().and(other.queue.wait())
        })
    }

    /// # Safety
    /// Both ranges are valid, and no queued work still writes the device's.
    pub unsafe fn download(self, to: *mut u8, from: DeviceAddress, bytes: usize) -> Result<()> {
        let to = to as usize;
        self.share(bytes, |[slot, other], next| {
            let mut arriving: Option<(usize, usize)> = None;
            loop {
                let chunk = next();
                if let Some((offset, bytes)) = chunk {
                    let buffer = Place::Host(slot.buffer.at(0));
                    // SAFETY: the chunk lies in the range, and the buffer has been emptied.
                    unsafe { slot.queue.copy(buffer, Place::Device(from + offset), bytes) }?;
                }
                if let Some((offset, bytes)) = arriving {
                    other.queue.wait()?;
                    // SAFETY: the chunk lies in the range, and has arrived in the buffer.
                    unsafe { other.buffer.at(0).copy_to((to + offset) as *mut u8, bytes) };
                }
                arriving = chunk;
                if arriving.is_none() {
                    return Ok(());
                }
                std::mem::swap(slot, other);
            }
        })
    }

    fn share(
        mut self,
        bytes: usize,
        feed: impl Fn(&mut Feeder, Chunks<'_>) -> Result<()> + Sync,
    ) -> Result<()> {
        log::debug!("{} threads share a copy of {bytes} bytes", self.feeders.len());
        let taken = AtomicUsize::new(0);
        let next = || {
            let offset = taken.fetch_add(CHUNK_BYTES, Relaxed);
            (offset < bytes).then(|| (offset, CHUNK_BYTES.min(bytes - offset)))
        };
        let results = helpers::share(&mut self.feeders, |feeder| feed(feeder, &next));
        let copied: Result<()> = results.into_iter().collect();
        if copied.is_err() {
            // The caller may free the device's memory, or copy to it again.
            self.feeders.iter_mut().flatten().for_each(|slot| _ = slot.queue.wait());
        }
        copied
    }
}

impl Drop for Crew<'_> {
    fn drop(&mut self) {
        self.bulk.idle.lock().append(&mut self.feeders);
    }
}
