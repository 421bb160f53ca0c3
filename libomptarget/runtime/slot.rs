//! A device's number, before and after it is started.

use std::sync::atomic::Ordering;
use std::time::Instant;

use ferry_observe::Event;
use ferry_plugin_api::{DeviceInfo, DeviceOptions, Plugin};
use ferry_plugin_registry::PluginKind;
use ferry_process::fork;
use ferry_process::once::SlowOnce;
use ferry_terms::error::{Context, Result};

use crate::device::{Device, Failures};
use crate::entries::Entries;
use crate::program::Program;

/// Never freed, so that a static destructor can still offload.
pub struct Slot {
    program: &'static Program,
    failures: &'static Failures,
    number: usize,
    pub(crate) kind: PluginKind,
    pub(crate) index: usize,
    plugin: &'static dyn Plugin,
    device: SlowOnce<Result<Device>>,
    entries: Entries,
}

#[derive(Clone, Copy)]
pub struct Started {
    pub device: &'static Device,
    pub(crate) entries: &'static Entries,
}

impl Slot {
    pub(crate) fn new(
        program: &'static Program,
        failures: &'static Failures,
        number: usize,
        (kind, index): (PluginKind, usize),
        plugin: &'static dyn Plugin,
    ) -> Self {
        let (device, entries) = Default::default();
        Self { program, failures, number, kind, index, plugin, device, entries }
    }

    pub fn info(&self) -> &DeviceInfo {
        &self.plugin.devices()[self.index]
    }

    #[inline]
    pub fn start(&'static self) -> Result<Started> {
        fork::admit()?;
        let device = self.device.get_or_init(|| self.open());
        let device = device.as_ref().map_err(|error| error.clone().on_device(self.number))?;
        if device.needs_help_to_unify() {
            device.prepare_unified_memory().map_err(|error| error.on_device(self.number))?;
        }
        self.entries.add_new_libraries(device);
        Ok(Started { device, entries: &self.entries })
    }

    pub(crate) fn if_started(&'static self) -> Option<Started> {
        Some(Started { device: self.device.get()?.as_ref().ok()?, entries: &self.entries })
    }

    #[cold]
    fn open(&self) -> Result<Device> {
        let (began, mut info, settings) =
            (Instant::now(), self.info().clone(), self.program.settings());
        let capabilities = &mut info.capabilities;
        capabilities.reaches_pageable_memory &=
            capabilities.is_the_host || !settings.shuns_pageable_memory;
        if capabilities.reaches_pageable_memory {
            ferry_unified::stand_down();
        }
        self.program.started_count.fetch_add(1, Ordering::Relaxed);
        let options = DeviceOptions {
            number: self.number as u32,
            stack_bytes: settings.stack_bytes,
            heap_bytes: settings.heap_bytes,
            jit: settings.jit.clone(),
            simulation: settings.simulation,
        };
        let driver =
            self.failures.open(settings.failing_call, || self.plugin.open(self.index, &options));
        let driver = driver.context(|| format!("cannot start {}", info.name))?.into();
        let device = Device::new(self.program, self.number, (self.kind, self.index), info, driver);
        // SAFETY: the event names no memory.
        unsafe { device.tell_of_preparing("starting a device", began, &Event::DeviceStarted) };
        Ok(device)
    }
}
