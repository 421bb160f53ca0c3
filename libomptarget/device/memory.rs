//! Memory that the program manages itself, and its questions about what is mapped.

use std::collections::BTreeMap;

use ferry_plugin_api::{DeviceAddress, MemoryKind};
use parking_lot::Mutex;

use super::Device;
use crate::address::{HostRange, size};
use crate::error::{Context, Error, Result};
use crate::mapping::{Change, Lookup, Memory};
use crate::observe::{self, Event};
use crate::source::Text;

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
        observe::in_routine(self, "omp_target_alloc", || Some(Event::Allocated { address, bytes }));
        Ok(address)
    }

    pub fn free(&self, address: DeviceAddress) -> Result<()> {
        let allocation = self.allocations.0.lock().remove(&address);
        let report = |Allocation { bytes, _memory }| {
            observe::in_routine(self, "omp_target_free", || {
                Some(Event::Freeing { address, bytes })
            });
        };
        allocation.map(report).ok_or_else(|| {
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
        let lookup = Lookup::new(host, HostRange::at(host), Text::default());
        let (address, block) = self.table.plan(|table| {
            table.expose();
            let address = table.device_address(host)?;
            Ok((address, address.and_then(|_| table.view_of(lookup))))
        })?;
        self.report("omp_get_mapped_ptr", block.map(|block| Change::Found(lookup, block)));
        self.executor.land_deferred().map(|()| address)
    }

    pub fn associate(&self, range: HostRange, address: DeviceAddress) -> Result<()> {
        self.check_range(address, range.len())?;
        let change = self.table.plan(|table| table.associate(range, address))?;
        self.report("omp_target_associate_ptr", change);
        Ok(())
    }

    pub fn disassociate(&self, start: usize) -> Result<()> {
        let change = self.table.plan(|table| table.disassociate(start))?;
        self.report("omp_target_disassociate_ptr", change);
        Ok(())
    }

    pub fn add_global(&self, library: usize, range: HostRange, state: Result<DeviceAddress>) {
        let change = self.table.lock().add_global(library, range, state);
        self.report("declare target", change);
    }

    pub fn remove_global(&self, library: usize, range: HostRange) {
        let change = self.table.lock().remove_global(library, range);
        self.report("declare target", change);
    }

    fn report(&self, routine: &'static str, change: Option<Change>) {
        observe::in_routine(self, routine, || change.as_ref().map(Event::Table));
    }

    /// The device's range of each allocation that the program has made.
    pub(super) fn allocated_ranges(&self) -> Vec<HostRange> {
        let range =
            |(start, it): (&DeviceAddress, &Allocation)| HostRange::new(start.0 as usize, it.bytes);
        self.allocations.0.lock().iter().filter_map(range).collect()
    }
}
