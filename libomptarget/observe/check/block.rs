//! What the checks remember of each block, and how they read it.

use std::sync::Arc;

use ferry_engine::{Command, Engine, HostAccess};
use ferry_mapping::Transfer;
use ferry_plugin_api::DeviceAddress;
use ferry_terms::address::{HostRange, size};
use ferry_terms::error::Result;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_64;

use super::shadow::Shadow;
use crate::event::Scope;

/// What is known of one block.
pub struct Tracked {
    pub range: HostRange,
    pub device: DeviceAddress,
    /// A global has no guards, and starts with a value.
    pub is_global: bool,
    pub name: Option<Arc<str>>,
    pub origin: Arc<str>,
    pub shadow: Shadow,
    /// Where each attached pointer leads, by its own address on the device.
    pub pointers: FxHashMap<DeviceAddress, DeviceAddress>,
    pub stale: Option<Stale>,
    pub results: Results,
    pub waste: OfBlock,
}

pub struct Stale {
    /// The host's address of the first byte that the device lacks.
    pub address: usize,
    pub place: Arc<str>,
    pub clause: String,
    pub has_changed: bool,
    /// No kernel has had it since the clause.
    pub is_pending: bool,
}

impl Stale {
    pub fn is_in(&self, range: HostRange) -> bool {
        (range.start..range.end).contains(&self.address)
    }
}

pub struct Results {
    /// The program has its device address, so anything may have read it.
    pub has_escaped: bool,
    pub has_sound_guards: bool,
    /// When the last kernel started.
    pub had_sound_guards: bool,
    pub was_uploaded: bool,
    pub kernels: u64,
    pub last_kernel: Option<Arc<str>>,
    pub last_kernel_wrote: bool,
    /// Of its loop, or else zero.
    pub last_trip_count: u64,
    /// Any of it, and all of it, since the last kernel.
    pub was_read_back: bool,
    pub was_read_back_whole: bool,
    /// The hash of the windows, if nothing has changed them since they were read.
    pub sample: Option<u64>,
    /// How many of the kernels whose reach was not followed it has allowed for.
    pub unfollowed: u64,
}

impl Default for Results {
    fn default() -> Self {
        Self {
            has_escaped: false,
            has_sound_guards: true,
            had_sound_guards: true,
            was_uploaded: false,
            kernels: 0,
            last_kernel: None,
            last_kernel_wrote: false,
            last_trip_count: 0,
            was_read_back: false,
            was_read_back_whole: false,
            sample: None,
            unfollowed: 0,
        }
    }
}

impl Results {
    pub fn uploaded(&mut self, is_data: bool) {
        self.was_uploaded |= is_data;
        self.sample = None;
    }

    pub fn used_by(&mut self, kernel: &Scope<'_>, is_inspected: bool) {
        self.kernels += 1;
        self.last_kernel = Some(kernel.place.clone());
        (self.last_kernel_wrote, self.was_read_back, self.was_read_back_whole) =
            (false, false, false);
        self.had_sound_guards = std::mem::take(&mut self.has_sound_guards);
        self.sample.take_if(|_| !is_inspected);
    }

    /// Any of those kernels may have used it.
    pub fn allow_for(&mut self, unfollowed: u64) {
        if std::mem::replace(&mut self.unfollowed, unfollowed) != unfollowed {
            (self.last_kernel, self.sample, self.kernels) = (None, None, self.kernels + 1);
            (self.has_sound_guards, self.was_read_back_whole) = (false, false);
        }
    }

    pub fn after_kernel(&mut self, sample: &[u8]) {
        let sample = (!sample.is_empty()).then(|| xxh3_64(sample));
        self.last_kernel_wrote = self.sample.is_some() && self.sample != sample;
        (self.sample, self.has_sound_guards) = (sample, true);
    }
}

/// A block that has been unmapped.
pub struct Past {
    pub origin: Arc<str>,
    /// Of all that the device held at the end, if the host had the same.
    pub hash: Option<u64>,
}

#[derive(Default)]
pub struct OfBlock {
    /// Until the first copy.
    pub past: Option<Past>,
    /// The construct that mapped it had done so before.
    pub is_repeated: bool,
    /// Whether the copy under way may yet turn out to change nothing.
    pub is_suspect: bool,
}

impl Tracked {
    pub fn label(&self) -> String {
        let unnamed = || format!("the {} at {:#x}", size(self.range.len()), self.range.start);
        self.name.as_deref().map_or_else(unnamed, String::from)
    }

    pub fn on_device(&self, part: HostRange) -> (DeviceAddress, usize) {
        (self.device + (part.start - self.range.start), part.len())
    }
}

/// The bytes of these ranges of the device, one after another.
pub fn read(device: &Engine, ranges: &[(DeviceAddress, usize)]) -> Result<Vec<u8>> {
    let mut bytes = vec![0; ranges.iter().map(|range| range.1).sum()];
    read_into(&mut bytes, device, ranges).map(|()| bytes)
}

pub fn read_into(
    bytes: &mut [u8],
    device: &Engine,
    ranges: &[(DeviceAddress, usize)],
) -> Result<()> {
    // SAFETY: they go to `bytes`.
    unsafe { download(device, &mut downloads(bytes, ranges)) }
}

/// The copies that fill `bytes` from these ranges.
pub fn downloads(mut bytes: &mut [u8], ranges: &[(DeviceAddress, usize)]) -> Vec<Transfer<usize>> {
    let transfer = |&(start, length): &(DeviceAddress, usize)| {
        let part = bytes.split_off_mut(..length).expect("there is room for every range");
        Transfer::plain(part.as_mut_ptr() as usize, start, length)
    };
    ranges.iter().map(transfer).collect()
}

/// # Safety
/// The host's sides can be written.
pub unsafe fn download(device: &Engine, transfers: &mut Vec<Transfer<usize>>) -> Result<()> {
    // SAFETY: the ranges are those of tracked blocks, which the events vouch for.
    unsafe { device.run([Command::Download(transfers, HostAccess::UntilWait)]) }
}

/// Keeps a costly check in a long loop from taking over the run.
#[derive(Default)]
pub struct Visits(FxHashMap<(Arc<str>, Option<Arc<str>>), u64>);

impl Visits {
    /// For the first few visits to a place, and then for every one that doubles their number.
    pub fn is_due(&mut self, place: &Arc<str>, variable: Option<Arc<str>>) -> bool {
        let visits = self.0.entry((place.clone(), variable)).or_default();
        *visits += 1;
        *visits <= 8 || visits.is_power_of_two()
    }
}
