//! What every device needs to know of the program.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use ferry_observe::Listeners;
use ferry_process::{exit, report};
use ferry_terms::error::Error;
use ferry_terms::settings::Settings;

use crate::library::Registry;

pub struct Program {
    pub libraries: Registry,
    pub listeners: Listeners,
    settings: OnceLock<Arc<Settings>>,
    read_settings: fn() -> Settings,
    pub(crate) device_count: AtomicUsize,
}

impl Program {
    pub(crate) fn new(read_settings: fn() -> Settings) -> Self {
        let (libraries, listeners, settings, device_count) = Default::default();
        Self { libraries, listeners, settings, read_settings, device_count }
    }

    /// They are read as late as can be, so that `main` can still set them.
    #[inline]
    pub fn settings(&self) -> &Arc<Settings> {
        self.settings.get_or_init(|| {
            let settings = (self.read_settings)();
            self.listeners.start(&settings);
            Arc::new(settings)
        })
    }

    /// That of the devices that have been found so far.
    pub(crate) fn host_number(&self) -> usize {
        self.device_count.load(Ordering::Relaxed)
    }

    #[cold]
    pub fn stop(&self, error: &Error) -> ! {
        exit::give_way();
        report::stop(error, || _ = self.listeners.finish())
    }
}
