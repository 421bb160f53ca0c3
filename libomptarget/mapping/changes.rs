//! What a construct did to the table, for those who watch. A plan records it only when asked to.

use ferry_plugin_api::DeviceAddress;

use crate::clauses::{Lookup, MapItem};
use ferry_terms::address::HostRange;
use ferry_terms::source::{PastSite, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    /// Until its counts reach zero.
    Counted,
    Associated,
    Global,
    /// A global that the image lacks.
    Missing,
}

/// A block as it was at one moment.
#[derive(Clone, Copy, Debug)]
pub struct BlockView {
    pub range: HostRange,
    pub base: usize,
    pub device: DeviceAddress,
    pub lifetime: Lifetime,
    /// The ordinary count, and that of `ompx_hold`.
    pub counts: [u32; 2],
    pub origin: PastSite,
}

#[derive(Clone, Copy, Debug)]
pub enum Change {
    Created(BlockView),
    /// The item was present already.
    Entered(MapItem, BlockView),
    Left(MapItem, BlockView),
    /// A pointer was translated.
    Found(Lookup, BlockView),
    /// A pointer or an item that the construct could do nothing with, since it is not present.
    Absent(HostRange, Text),
    Removed(BlockView),
}

impl BlockView {
    /// The device's copy, as a range of its addresses.
    pub fn on_device(&self) -> HostRange {
        let start = self.device.0 as usize;
        HostRange { start, end: start + self.range.len() }
    }
}
