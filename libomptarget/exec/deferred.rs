//! Lets a run of small `enter data` constructs reach the device together.
//!
//! Each captures its bytes and returns at once. They land before anything else uses the device.
//! The caller defers only copies to storage whose address nothing outside the runtime can know.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use parking_lot::Mutex;

use super::Executor;
use crate::error::Result;
use crate::mapping::{Plan, Source, Transfer};

/// A larger upload takes longer to capture than to wait for.
const MOST_BYTES_OF_A_PLAN: usize = 32 << 10;

/// These bound the memory, and the delay that the next construct meets.
const MOST_BYTES: usize = 256 << 10;
const MOST_TRANSFERS: usize = 1024;

#[derive(Default)]
pub struct Deferred {
    is_pending: AtomicBool,
    /// Held while the copies land, since every other use of the device has to wait for that.
    captured: Mutex<Captured>,
}

#[derive(Default)]
struct Captured {
    bytes: Vec<u8>,
    /// In the order of their constructs, each with its offset in `bytes`.
    transfers: Vec<Transfer<usize>>,
}

impl Captured {
    /// Joins transfers that touch into runs, whose bytes go in `joined`. Where they overlap, as an
    /// attached pointer does the struct that was mapped before it, the later one wins.
    fn join(&self, joined: &mut Vec<u8>) -> Vec<Transfer<usize>> {
        let mut order: Vec<_> = (0..self.transfers.len()).collect();
        order.sort_unstable_by_key(|&index| self.transfers[index].device);
        let (mut runs, mut offsets) = (Vec::<Transfer<usize>>::new(), vec![0; order.len()]);
        for index in order {
            let transfer = self.transfers[index];
            match runs.last_mut() {
                Some(run)
                    if run.allocation == transfer.allocation
                        && transfer.device <= run.device + run.bytes =>
                {
                    let within = (transfer.device.0 - run.device.0) as usize;
                    run.bytes = run.bytes.max(within + transfer.bytes);
                    offsets[index] = run.host + within;
                }
                last => {
                    offsets[index] = last.map_or(0, |run| run.host + run.bytes);
                    runs.push(Transfer { host: offsets[index], may_bridge: false, ..transfer });
                }
            }
        }
        joined.resize(runs.last().map_or(0, |run| run.host + run.bytes), 0);
        for (transfer, offset) in self.transfers.iter().zip(offsets) {
            let bytes = &self.bytes[transfer.host..][..transfer.bytes];
            joined[offset..][..transfer.bytes].copy_from_slice(bytes);
        }
        runs
    }
}

impl Executor {
    pub fn is_worth_deferring(&self, plan: &Plan) -> bool {
        let bytes = || plan.uploads.iter().map(|transfer| transfer.bytes).sum::<usize>();
        self.gathers_copies() && bytes() <= MOST_BYTES_OF_A_PLAN
    }

    pub fn defer_uploads(&self, plan: &mut Plan) -> Result<()> {
        let mut captured = self.deferred.captured.lock();
        for transfer in plan.uploads.drain(..) {
            let offset = captured.bytes.len();
            // SAFETY: the program vouches for its list item.
            let bytes =
                unsafe { std::slice::from_raw_parts(transfer.host.start(), transfer.bytes) };
            captured.bytes.extend_from_slice(bytes);
            captured.transfers.push(transfer.with_host(offset));
        }
        self.deferred.is_pending.store(true, SeqCst);
        let is_full =
            captured.bytes.len() > MOST_BYTES || captured.transfers.len() > MOST_TRANSFERS;
        drop(captured);
        if is_full { self.land_deferred() } else { Ok(()) }
    }

    /// Call it after planning, and before the device is used or its memory is freed.
    #[inline]
    pub fn land_deferred(&self) -> Result<()> {
        if self.deferred.is_pending.load(SeqCst) { self.land() } else { Ok(()) }
    }

    fn land(&self) -> Result<()> {
        let mut captured = self.deferred.captured.lock();
        let (mut joined, mut plan) = (Vec::new(), Plan::default());
        let runs = captured.join(&mut joined);
        log::debug!("{} deferred copies land as {}", captured.transfers.len(), runs.len());
        let source = |run: &Transfer<usize>| Source::Host(joined.as_ptr() as usize + run.host);
        plan.uploads.extend(runs.iter().map(|run| run.with_host(source(run))));
        self.with_lane(|lane| lane.upload(&mut plan).and_then(|()| lane.wait()))?;
        captured.bytes.clear();
        captured.transfers.clear();
        self.deferred.is_pending.store(false, SeqCst);
        Ok(())
    }
}
