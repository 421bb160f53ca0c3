//! What a device is made of.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use ferry_engine::Engine;
use ferry_mapping::{Entered, Memory, SharedTable};
use ferry_observe::{Event, Subject, Watch};
use ferry_plugin_api::{DeviceAddress, DeviceInfo};
use ferry_plugin_registry::PluginKind;
use ferry_unified::Allowance;
use parking_lot::Mutex;

use super::host_kernels::HostKernels;
use crate::program::Program;

type Allocation = (Memory, Option<Allowance>);

pub struct Device {
    pub kind: PluginKind,
    pub engine: Engine,
    pub(crate) index_in_plugin: usize,
    pub(crate) program: &'static Program,
    pub(crate) table: SharedTable,
    pub(crate) host_kernels: HostKernels,
    /// The program's own, each with its size.
    pub(super) allocations: Mutex<BTreeMap<DeviceAddress, (usize, Allocation)>>,
    pub(crate) entered: Mutex<Entered>,
    /// Addresses that were lately found not to be the device's.
    pub(super) on_host: [std::sync::atomic::AtomicUsize; 64],
}

impl Device {
    pub(crate) fn new(
        program: &'static Program,
        number: usize,
        (kind, index_in_plugin): (PluginKind, usize),
        info: DeviceInfo,
        driver: Arc<dyn ferry_plugin_api::Device>,
    ) -> Self {
        Self {
            kind,
            engine: Engine::new(number, info, driver, program.settings().clone()),
            index_in_plugin,
            program,
            table: SharedTable::default(),
            host_kernels: HostKernels::default(),
            allocations: Mutex::default(),
            entered: Mutex::default(),
            on_host: std::array::from_fn(|_| 0.into()),
        }
    }

    pub fn number(&self) -> usize {
        self.engine.number()
    }

    pub fn info(&self) -> &DeviceInfo {
        self.engine.info()
    }

    pub fn driver(&self) -> &dyn ferry_plugin_api::Device {
        self.engine.driver()
    }

    #[inline]
    pub(crate) fn is_the_host(&self) -> bool {
        self.info().capabilities.is_the_host
    }

    pub fn subject(&self) -> Subject<'_> {
        Subject {
            device: &self.engine,
            table: &self.table,
            host_number: self.program.host_number(),
            unified_memory: self.program.libraries.requires_unified_memory(),
        }
    }

    pub(crate) fn watch(&self, routine: &'static str, began: Option<Instant>) -> Option<Watch<'_>> {
        let (listeners, began) = (&self.program.listeners, || began.unwrap_or_else(Instant::now));
        listeners
            .is_anyone()
            .then(|| Watch::of_routine(listeners, self.subject(), routine, began()))
    }

    /// Tells of the runtime's own work, which `began` earlier and has just ended.
    ///
    /// # Safety
    /// The event is true.
    pub(crate) unsafe fn tell_of_preparing(
        &self,
        what: &'static str,
        began: Instant,
        event: &Event<'_>,
    ) {
        self.program.listeners.connect_the_tool();
        // SAFETY: the caller's contract.
        self.watch(what, Some(began)).inspect(|watch| unsafe { watch.tell(event) });
    }
}
