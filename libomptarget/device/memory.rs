//! Memory that the program manages itself, and its questions about what is mapped.

use std::collections::BTreeMap;

use ferry_plugin_api::{DeviceAddress, MemoryKind};
use parking_lot::Mutex;

use super::Device;
use crate::address::{HostRange, size};
use crate::error::{Context, Error, Result};
use crate::mapping::Memory;

struct Allocation {
    bytes: usize,
    _memory: Memory,
}

#[derive(Default)]
pub struct Allocations(Mutex<BTreeMap<DeviceAddress, Allocation>>);

impl Device {
    pub fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<DeviceAddress> {
        let memory = self.executor.allocate(kind, bytes);
        let memory = memory.context(|| format!("cannot allocate {}", size(bytes)))?;
        let address = memory.address();
        self.allocations.0.lock().insert(address, Allocation { bytes, _memory: memory });
        Ok(address)
    }

    pub fn free(&self, address: DeviceAddress) -> Result<()> {
        let allocation = self.allocations.0.lock().remove(&address);
        allocation.map(drop).ok_or_else(|| {
            Error::new(format!("{address:?} is not the start of memory that is allocated"))
                .note("It was freed already, or is from another device or allocator.")
        })
    }

    /// Refuses a range that is not the device's, or that overruns the allocation that it starts in.
    pub(super) fn check_range(&self, start: DeviceAddress, bytes: usize) -> Result<()> {
        let nearest = self
            .allocations
            .0
            .lock()
            .range(..=start)
            .next_back()
            .map(|(&first, it)| (first, (start.0 - first.0) as usize, it.bytes));
        let what = match nearest.filter(|&(_, offset, whole)| offset < whole) {
            Some((_, offset, whole)) if bytes <= whole - offset => return Ok(()),
            Some((first, offset, whole)) => {
                format!("{bytes} bytes from offset {offset} overrun the {whole} at {first:?}")
            }
            None if self.driver().has(start, bytes) => return Ok(()),
            None => format!("the range of {bytes} bytes at {start:?} is not memory"),
        };
        Err(Error::new(what).on_device(self.number()))
    }

    pub fn is_present(&self, host: usize) -> Result<bool> {
        self.table.plan(|table| Ok(table.device_address(host)?.is_some()))
    }

    pub fn mapped_address(&self, host: usize) -> Result<Option<DeviceAddress>> {
        let address = self.table.plan(|table| {
            table.expose();
            table.device_address(host)
        })?;
        self.executor.land_deferred().map(|()| address)
    }

    pub fn associate(&self, range: HostRange, address: DeviceAddress) -> Result<()> {
        self.check_range(address, range.len())?;
        self.table.plan(|table| table.associate(range, address))
    }

    pub fn disassociate(&self, start: usize) -> Result<()> {
        self.table.plan(|table| table.disassociate(start))
    }
}
