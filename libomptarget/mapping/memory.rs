//! Device memory, as far as the table needs to know it.

use std::sync::Arc;

use ferry_plugin_api::DeviceAddress;
use ferry_terms::address::HostRange;

/// An allocation, which is freed when it is dropped.
pub trait DeviceMemory: Send + Sync {
    fn extent(&self) -> Extent;

    /// The program has had its address, so another library may be at work on it when it is freed.
    fn escape(&self) {}

    fn address(&self) -> DeviceAddress {
        self.extent().start
    }
}

#[derive(Clone, Copy)]
pub struct Extent {
    pub start: DeviceAddress,
    pub end: DeviceAddress,
    /// The start of the driver's allocation that it lies in.
    pub allocation: DeviceAddress,
}

impl Extent {
    /// One that the driver allocated by itself.
    pub fn whole(start: DeviceAddress, bytes: usize) -> Self {
        Self { start, end: start + bytes, allocation: start }
    }
}

pub type Memory = Arc<dyn DeviceMemory>;

pub trait Allocator {
    /// `original` is the host data that the memory will mirror, if that is one large block.
    ///
    /// # Safety
    /// `original` stays allocated for as long as the result does.
    unsafe fn allocate(
        &self,
        bytes: usize,
        original: Option<HostRange>,
    ) -> ferry_plugin_api::Result<Memory>;

    /// Whether blocks may share an allocation.
    fn packs(&self) -> bool;
}
