//! A started device: its mapping table, its executor and its loaded code, tied together.

mod constructs;
mod copies;
mod failing;
mod fault;
mod interop;
mod memory;
mod watched;

use std::sync::Arc;
use std::time::Instant;

use ferry_plugin_api::{DeviceInfo, DeviceOptions, Plugin};
use ferry_plugin_registry::PluginKind;

pub use constructs::{Construct, TargetRegion};
pub use copies::{Side, copy, copy_rect};
pub use interop::Interop;

use crate::entries::Entries;
use crate::error::{Context, Result};
use crate::exec::Executor;
use crate::mapping::SharedTable;
use crate::observe::{self, Event};
use crate::settings::settings;

pub struct Device {
    pub kind: PluginKind,
    pub index_in_plugin: usize,
    pub entries: Entries,
    pub table: SharedTable,
    allocations: memory::Allocations,
    pub executor: Executor,
}

impl Device {
    pub fn open(
        number: usize,
        kind: PluginKind,
        plugin: &dyn Plugin,
        index: usize,
    ) -> Result<Self> {
        let (began, info) = (Instant::now(), plugin.devices()[index].clone());
        let options = DeviceOptions {
            number: number as u32,
            stack_bytes: settings().stack_bytes,
            heap_bytes: settings().heap_bytes,
            jit: settings().jit.clone(),
            simulation: settings().simulation,
        };
        let driver = failing::open(plugin, index, &options)
            .context(|| format!("cannot start {}", info.name))?;
        let device = Self {
            kind,
            index_in_plugin: index,
            entries: Entries::default(),
            table: SharedTable::default(),
            allocations: memory::Allocations::default(),
            executor: Executor::new(number, info, Arc::from(driver)),
        };
        observe::prepared(&device, "starting a device", began, &Event::DeviceStarted);
        Ok(device)
    }

    pub fn number(&self) -> usize {
        self.executor.resources.number
    }

    pub fn info(&self) -> &DeviceInfo {
        &self.executor.resources.info
    }

    pub fn driver(&self) -> &dyn ferry_plugin_api::Device {
        &*self.executor.resources.driver
    }
}
