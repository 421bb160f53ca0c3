//! Memory that the program manages itself, and its questions about what is mapped.

use std::sync::atomic::Ordering::Relaxed;

use ferry_mapping::{Change, Lookup};
use ferry_observe::Event;
use ferry_plugin_api::{DeviceAddress, MemoryKind};
use ferry_terms::address::{HostRange, size};
use ferry_terms::error::{Context, Error, Result};
use ferry_terms::source::Text;
use ferry_unified::Allowance;

use super::started::Device;

impl Device {
    pub fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<DeviceAddress> {
        let (kind, allowance) = self.kind_for_routine(kind, bytes);
        let memory = self.engine.allocate(kind, bytes);
        let memory = memory.context(|| format!("cannot allocate {}", size(bytes)))?;
        let address = memory.address();
        memory.escape();
        self.allocations.lock().insert(address, (bytes, (memory, allowance)));
        self.tell("omp_target_alloc", Event::Allocated { address, bytes });
        Ok(address)
    }

    /// Under unified memory the host may use what `omp_target_alloc` gives.
    fn kind_for_routine(&self, asked: MemoryKind, bytes: usize) -> (MemoryKind, Option<Allowance>) {
        let is_unified = self.program.libraries.requires_unified_memory() && !self.is_the_host();
        if asked != MemoryKind::Device || !is_unified {
            return (asked, None);
        }
        match Allowance::take(self.driver(), bytes) {
            Some(allowance) => (MemoryKind::Managed, Some(allowance)),
            None if self.info().capabilities.reaches_pageable_memory => (asked, None),
            None => (MemoryKind::Pinned, None),
        }
    }

    /// The event is what a method here has just done.
    fn tell(&self, routine: &'static str, event: Event<'_>) {
        // SAFETY: as above.
        self.watch(routine, None).inspect(|watch| unsafe { watch.tell(&event) });
    }

    /// Whether the host cannot read there. A program maps the same data over and over, so the driver
    /// is not asked again.
    #[inline]
    pub(crate) fn has_alone(&self, address: usize) -> bool {
        const GOLDEN_RATIO: usize = 0x9e37_79b9_7f4a_7c15;
        let known = &self.on_host
            [address.wrapping_mul(GOLDEN_RATIO) >> (usize::BITS - self.on_host.len().ilog2())];
        if known.load(Relaxed) == address {
            return false;
        }
        let is_devices = self.driver().kind_at(address) == Some(MemoryKind::Device);
        known.store(if is_devices { 0 } else { address }, Relaxed);
        is_devices
    }

    /// # Safety
    /// None of the program's constructs uses the memory any more.
    pub unsafe fn free(&self, address: DeviceAddress) -> Result<()> {
        let allocation = self.allocations.lock().remove(&address);
        let report =
            |(bytes, _memory)| self.tell("omp_target_free", Event::Freeing { address, bytes });
        allocation.map(report).ok_or_else(|| {
            Error::new(format!("{address:?} is not the start of memory that is allocated"))
                .note("It was freed already, or is from another device or allocator.")
        })
    }

    /// Refuses a range that is not the device's, or that overruns the allocation that it starts in.
    pub(super) fn check_range(&self, start: DeviceAddress, bytes: usize) -> Result<()> {
        let nearest = self
            .allocations
            .lock()
            .range(..=start)
            .next_back()
            .map(|(&first, it)| (first, (start.0 - first.0) as usize, it.0));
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
            table.escape();
            let address = table.device_address(host)?;
            Ok((address, address.and_then(|_| table.view_of(lookup))))
        })?;
        self.report("omp_get_mapped_ptr", block.map(|block| Change::Found(lookup, block)));
        self.engine.land_deferred().map(|()| address)
    }

    /// # Safety
    /// Both sides stay allocated until they are disassociated.
    pub unsafe fn associate(&self, range: HostRange, address: DeviceAddress) -> Result<()> {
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

    /// # Safety
    /// The variable is at both addresses until it is removed.
    pub(crate) unsafe fn add_global(
        &self,
        library: usize,
        range: HostRange,
        state: Result<DeviceAddress>,
    ) {
        let change = self.table.lock().add_global(library, range, state);
        self.report("declare target", change);
    }

    pub(crate) fn remove_global(&self, library: usize, range: HostRange) {
        let change = self.table.lock().remove_global(library, range);
        self.report("declare target", change);
    }

    fn report(&self, routine: &'static str, change: Option<Change>) {
        change.inspect(|change| self.tell(routine, Event::Table(change)));
    }

    /// The device's range of each allocation that the program has made.
    /// Keeps the program's own allocations, whoever frees them.
    pub(crate) fn hold_allocations(&self) -> Vec<ferry_mapping::Memory> {
        self.allocations.lock().values().map(|(_, (memory, _))| memory.clone()).collect()
    }

    pub(crate) fn allocated_ranges(&self) -> Vec<HostRange> {
        let range =
            |(start, it): (&DeviceAddress, &(usize, _))| HostRange::new(start.0 as usize, it.0);
        self.allocations.lock().iter().filter_map(range).collect()
    }
}
