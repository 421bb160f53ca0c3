//! What a construct must do on the device.

use ferry_plugin_api::DeviceAddress;

use crate::changes::Change;
use crate::clauses::empty;
use crate::layout::Request;
use crate::memory::Memory;
use ferry_terms::source::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Host(usize),
    /// The same, for a `firstprivate` item: its bytes are those from when its construct is met.
    Private(usize),
    /// The device's value for an attached pointer.
    Pointer(u64),
}

impl Source {
    /// Valid for as long as `self` stays where it is.
    pub fn start(&self) -> *const u8 {
        match self {
            Self::Host(address) | Self::Private(address) => *address as *const u8,
            Self::Pointer(value) => std::ptr::from_ref(value).cast(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    ToDevice,
    FromDevice,
}

/// A copy between `device` and the host. Those of one plan may run in any order.
#[derive(Clone, Copy, Debug)]
pub struct Transfer<H> {
    pub host: H,
    pub device: DeviceAddress,
    pub bytes: usize,
    /// The start of the allocation that holds `device`. No copy may span two.
    pub allocation: DeviceAddress,
    /// How many of the bytes after it a copy may carry along, so as to join the next transfer.
    pub slack: usize,
    pub name: Text,
}

impl<H> Transfer<H> {
    /// One that is no list item's.
    pub fn plain(host: H, device: DeviceAddress, bytes: usize) -> Self {
        Self { host, device, bytes, allocation: device, slack: 0, name: Text::default() }
    }

    pub fn with_host<T>(&self, host: T) -> Transfer<T> {
        let Self { device, bytes, allocation, slack, name, .. } = *self;
        Transfer { host, device, bytes, allocation, slack, name }
    }
}

/// Equal runs of bytes, at the same distances on the host and on the device.
#[derive(Clone, Copy, Debug)]
pub struct RowsTransfer {
    pub host: usize,
    pub device: DeviceAddress,
    pub row_bytes: usize,
    pub rows: usize,
    pub pitch: usize,
    pub name: Text,
}

#[derive(Default)]
pub struct Plan {
    pub uploads: Vec<Transfer<Source>>,
    pub downloads: Vec<Transfer<usize>>,
    pub row_uploads: Vec<RowsTransfer>,
    pub row_downloads: Vec<RowsTransfer>,
    /// One for each of [`Clauses::lookups`](crate::Clauses::lookups).
    pub addresses: Vec<u64>,
    /// One for each of [`Clauses::privates`](crate::Clauses::privates).
    pub private_addresses: Vec<u64>,
    /// Planning adds to it if it is there.
    pub changes: Option<Vec<Change>>,
    /// The lookups that led to no memory of the table's own, so that their address may be any.
    pub strangers: Vec<usize>,

    /// For each item of a `target` construct, whether it has a count to give up when the kernel ends.
    pub(crate) references: Vec<bool>,
    /// The pass that entered it.
    pub(crate) entered_in: u64,
    /// The starts of the blocks that this plan claims.
    pub(crate) claims: Vec<usize>,
    /// Kept until the plan is cleared, so that no queued work uses freed memory.
    pub(crate) in_use: Vec<Memory>,
    /// What the last survey found missing, and in which pass that was.
    pub(crate) wanted: Vec<Request>,
    pub(crate) surveyed_in: Option<u64>,
    /// What has been allocated for it.
    pub(crate) requests: Vec<Request>,
    /// The pass that created the oldest block that a transfer touches.
    pub(crate) oldest_touched: Option<u64>,
}

impl Plan {
    #[inline]
    pub(crate) fn record(&mut self, change: impl FnOnce() -> Change) {
        if let Some(changes) = &mut self.changes {
            changes.push(change());
        }
    }

    pub fn has_downloads(&self) -> bool {
        !(self.downloads.is_empty() && self.row_downloads.is_empty())
    }

    pub fn has_transfers(&self) -> bool {
        self.has_downloads() || !(self.uploads.is_empty() && self.row_uploads.is_empty())
    }

    pub fn has_claims(&self) -> bool {
        !self.claims.is_empty()
    }

    /// Whether a `target` construct has entered blocks that it has yet to leave.
    pub fn has_references(&self) -> bool {
        self.references.contains(&true)
    }

    /// What its transfers use, and what it has borrowed or unmapped.
    pub fn memory(&self) -> &[Memory] {
        &self.in_use
    }

    pub fn clear_transfers(&mut self) {
        empty(&mut self.uploads);
        empty(&mut self.downloads);
        empty(&mut self.row_uploads);
        empty(&mut self.row_downloads);
    }

    /// Frees what the construct unmapped, which may wait for the device: call it with no lock held.
    pub fn clear(&mut self) {
        self.clear_transfers();
        self.changes = None;
        self.surveyed_in = None;
        empty(&mut self.wanted);
        empty(&mut self.strangers);
        self.oldest_touched = None;
        empty(&mut self.addresses);
        empty(&mut self.private_addresses);
        empty(&mut self.references);
        empty(&mut self.claims);
        empty(&mut self.in_use);
        empty(&mut self.requests);
    }
}
