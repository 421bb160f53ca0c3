//! Lets a run of small `enter data` constructs reach the device together.
//!
//! Each captures its bytes and returns at once. They land before anything else uses the device.
//! The caller defers only copies to storage whose address nothing outside the runtime can know.

use std::sync::atomic::Ordering::SeqCst;

use ferry_mapping::{Plan, Source, Transfer};
use ferry_terms::error::Result;
use ferry_terms::source::Text;
use ferry_terms::sync::{AtomicBool, Mutex};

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
                    runs.push(Transfer { host: offsets[index], slack: 0, ..transfer });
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

impl Deferred {
    pub fn takes(plan: &Plan) -> bool {
        plan.uploads.iter().map(|transfer| transfer.bytes).sum::<usize>() <= MOST_BYTES_OF_A_PLAN
    }

    /// Says whether there is room for more.
    ///
    /// # Safety
    /// The host's sides can be read.
    pub unsafe fn capture(&self, plan: &mut Plan) -> bool {
        let mut captured = self.captured.lock();
        for transfer in plan.uploads.drain(..) {
            let offset = captured.bytes.len();
            // SAFETY: the caller's contract.
            let bytes =
                unsafe { std::slice::from_raw_parts(transfer.host.start(), transfer.bytes) };
            captured.bytes.extend_from_slice(bytes);
            // Its library may be closed before it lands.
            captured
                .transfers
                .push(Transfer { name: Text::default(), ..transfer.with_host(offset) });
        }
        self.is_pending.store(true, SeqCst);
        captured.bytes.len() <= MOST_BYTES && captured.transfers.len() <= MOST_TRANSFERS
    }

    /// `upload` returns when they have landed.
    #[inline]
    pub fn land(
        &self,
        upload: impl FnOnce(&mut Vec<Transfer<Source>>) -> Result<()>,
    ) -> Result<()> {
        if !self.is_pending.load(SeqCst) {
            return Ok(());
        }
        let (mut captured, mut joined) = (self.captured.lock(), Vec::new());
        let runs = captured.join(&mut joined);
        log::debug!("{} deferred copies land as {}", captured.transfers.len(), runs.len());
        let source = |run: &Transfer<usize>| Source::Host(joined.as_ptr() as usize + run.host);
        upload(&mut runs.iter().map(|run| run.with_host(source(run))).collect())?;
        captured.bytes.clear();
        captured.transfers.clear();
        self.is_pending.store(false, SeqCst);
        Ok(())
    }
}
