//! One device's streams and memory, as the layers above use them.

use std::sync::Arc;

use ferry_mapping::{Allocator, Direction, Memory, Plan};
use ferry_plugin_api::{Device, DeviceAddress, DeviceInfo, MemoryKind};
use ferry_terms::address::HostRange;
use ferry_terms::error::Result;
use ferry_terms::settings::{Demand, Settings};

use crate::backlog::{Backlog, Backlogs};
use crate::command::{Command, HostAccess};
use crate::deferred::Deferred;
use crate::grid::{Geometry, Grid, Kernel};
use crate::pins::{Pins, WithPin};
use crate::resources::Resources;
use crate::stream::Stream;
use crate::streams::Streams;

pub struct Engine {
    pub pins: Arc<Pins>,
    streams: Arc<Streams>,
    backlogs: Backlogs,
    deferred: Deferred,
}

impl Engine {
    pub fn new(
        number: usize,
        info: DeviceInfo,
        driver: Arc<dyn Device>,
        settings: Arc<Settings>,
    ) -> Self {
        Self {
            pins: Arc::new(Pins::new(driver.clone())),
            streams: Arc::new(Streams::new(Resources::new(number, info, driver, settings))),
            backlogs: Backlogs::default(),
            deferred: Deferred::default(),
        }
    }

    fn resources(&self) -> &Resources {
        &self.streams.resources
    }

    /// By which the program knows the device.
    pub fn number(&self) -> usize {
        self.resources().number
    }

    pub fn info(&self) -> &DeviceInfo {
        &self.resources().info
    }

    pub fn driver(&self) -> &dyn Device {
        &*self.resources().driver
    }

    #[inline]
    pub fn grid(&self, kernel: &Kernel, geometry: &Geometry) -> Result<Grid> {
        kernel.grid(geometry, self.resources())
    }

    /// All that `work` has submitted has ended when this returns.
    #[inline]
    pub fn with_stream<T>(&self, work: impl FnOnce(&mut Stream) -> Result<T>) -> Result<T> {
        let mut stream = self.streams.take()?;
        let result = work(&mut stream);
        self.streams.give_back(stream);
        result
    }

    pub fn open_backlog(&self) -> Result<Arc<Backlog>> {
        self.backlogs.open(&self.streams)
    }

    /// Call it before the last copy back from memory, which a backlog's kernel may yet write.
    pub fn wait_for_borrowers(&self, memory: &[Memory]) -> Result<()> {
        self.backlogs.wait_for_borrowers(memory)
    }

    /// Runs the commands to their end, after any uploads that were deferred.
    ///
    /// # Safety
    /// As for [`Stream::submit`].
    pub unsafe fn run<'a>(&self, commands: impl IntoIterator<Item = Command<'a>>) -> Result<()> {
        self.land_deferred()?;
        // SAFETY: the caller's contract.
        self.with_stream(|it| unsafe { it.submit(commands, &[]) }.and_then(|()| it.wait()))
    }

    /// # Safety
    /// The range is the device's.
    pub unsafe fn fill(&self, start: DeviceAddress, value: u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { self.run([Command::Fill { start, value, bytes }]) }
    }

    /// Returns when the managed memory has moved.
    pub fn migrate(&self, ranges: &[(HostRange, Direction)]) -> Result<()> {
        self.with_stream(|stream| {
            ranges.iter().try_for_each(|&(range, direction)| stream.migrate(range, direction))?;
            stream.wait()
        })
    }

    pub fn is_worth_deferring(&self, plan: &Plan) -> bool {
        self.resources().gathers_copies() && Deferred::takes(plan)
    }

    /// Captures the plan's uploads, which then land before anything else uses the device.
    ///
    /// # Safety
    /// The host's sides can be read now, and the device's stay allocated until they have landed.
    pub unsafe fn defer_uploads(&self, plan: &mut Plan) -> Result<()> {
        // SAFETY: the caller's contract.
        let has_room = unsafe { self.deferred.capture(plan) };
        if has_room { Ok(()) } else { self.land_deferred() }
    }

    /// Call it after planning, and before the device is used or its memory is freed.
    #[inline]
    pub fn land_deferred(&self) -> Result<()> {
        self.deferred.land(|uploads| {
            let command = Command::Upload(uploads, HostAccess::UntilWait);
            // SAFETY: the host's sides are the captured bytes, and `defer_uploads` vouches for the rest.
            self.with_stream(|it| unsafe { it.submit([command], &[]) }.and_then(|()| it.wait()))
        })
    }

    pub fn release_idle_memory(&self) {
        self.resources().pool.empty();
    }

    /// Memory for the program to manage, or for the runtime's own tables.
    pub fn allocate(&self, kind: MemoryKind, bytes: usize) -> ferry_plugin_api::Result<Memory> {
        Ok(Arc::new(self.resources().pool.allocate(kind, bytes)?))
    }
}

impl Allocator for Engine {
    unsafe fn allocate(
        &self,
        bytes: usize,
        original: Option<HostRange>,
    ) -> ferry_plugin_api::Result<Memory> {
        let memory = self.resources().pool.allocate(MemoryKind::Device, bytes)?;
        let demand = self.resources().settings.pin_mapped_data;
        // SAFETY: the caller's contract.
        let hold = |range| unsafe { self.pins.hold(range) };
        match original.filter(|_| demand != Demand::Never).map(hold) {
            Some(Ok(pin)) => Ok(Arc::new(WithPin { memory, _pin: pin })),
            Some(Err(cause)) if demand == Demand::Mandatory => Err(cause),
            _ => Ok(Arc::new(memory)),
        }
    }

    fn packs(&self) -> bool {
        self.resources().packs
    }
}
