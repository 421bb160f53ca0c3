//! What a construct must do on the device.

use ferry_plugin_api::DeviceAddress;

use super::changes::Change;
use super::layout::{Memory, Request};
use crate::source::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Host(usize),
    /// The device's value for an attached pointer.
    Pointer(u64),
}

impl Source {
    /// Valid for as long as `self` stays where it is.
    pub fn start(&self) -> *const u8 {
        match self {
            Self::Host(address) => *address as *const u8,
            Self::Pointer(value) => std::ptr::from_ref(value).cast(),
        }
    }
}

/// A copy between `device` and the host. Those of one plan may run in any order.
#[derive(Clone, Copy, Debug)]
pub struct Transfer<H> {
    pub host: H,
    pub device: DeviceAddress,
    pub bytes: usize,
    /// The start of the allocation that holds `device`. No copy may span two.
    pub allocation: DeviceAddress,
    /// One copy may carry this transfer, the next, and the bytes between them.
    pub may_bridge: bool,
    pub name: Text,
}

impl<H> Transfer<H> {
    /// One that is no list item's.
    pub fn plain(host: H, device: DeviceAddress, bytes: usize) -> Self {
        Self { host, device, bytes, allocation: device, may_bridge: false, name: Text::default() }
    }

    pub fn with_host<T>(&self, host: T) -> Transfer<T> {
        let Self { device, bytes, allocation, may_bridge, name, .. } = *self;
        Transfer { host, device, bytes, allocation, may_bridge, name }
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

/// What a list item of a `target` construct has to give up when the kernel ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reference {
    None,
    ToNewBlock,
    ToOldBlock,
}

#[derive(Default)]
pub struct Plan {
    pub uploads: Vec<Transfer<Source>>,
    pub downloads: Vec<Transfer<usize>>,
    pub row_uploads: Vec<RowsTransfer>,
    pub row_downloads: Vec<RowsTransfer>,
    /// One for each of [`Clauses::lookups`](super::Clauses::lookups).
    pub addresses: Vec<u64>,
    /// One for each of [`Clauses::privates`](super::Clauses::privates).
    pub private_addresses: Vec<u64>,
    /// Planning adds to it if it is there.
    pub changes: Option<Vec<Change>>,

    /// One for each item.
    pub(super) references: Vec<Reference>,
    /// The starts of the blocks that this plan claims.
    pub(super) claims: Vec<usize>,
    /// Kept until the plan is cleared, so that no queued work uses freed memory.
    pub(super) in_use: Vec<Memory>,
    pub(super) requests: Vec<Request>,
    /// The pass that created the oldest block that a transfer touches.
    pub(super) oldest_touched: Option<u64>,
}

impl Plan {
    #[inline]
    pub(super) fn record(&mut self, change: impl FnOnce() -> Change) {
        if let Some(changes) = &mut self.changes {
            changes.push(change());
        }
    }

    pub fn has_transfers(&self) -> bool {
        !(self.uploads.is_empty()
            && self.downloads.is_empty()
            && self.row_uploads.is_empty()
            && self.row_downloads.is_empty())
    }

    pub fn has_claims(&self) -> bool {
        !self.claims.is_empty()
    }

    /// Whether a `target` construct has entered blocks that it has yet to leave.
    pub fn has_references(&self) -> bool {
        self.references.iter().any(|&reference| reference != Reference::None)
    }

    pub fn clear_transfers(&mut self) {
        self.uploads.clear();
        self.downloads.clear();
        self.row_uploads.clear();
        self.row_downloads.clear();
    }

    /// Frees what the construct unmapped, which may wait for the device: call it with no lock held.
    /// Keeps the lists' memory for the next construct.
    pub fn clear(&mut self) {
        self.clear_transfers();
        self.changes = None;
        self.oldest_touched = None;
        self.addresses.clear();
        self.private_addresses.clear();
        self.references.clear();
        self.claims.clear();
        self.in_use.clear();
        self.requests.clear();
    }
}
