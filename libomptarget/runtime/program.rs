//! What every device needs to know of the program.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use ferry_calls::{Host, Server};
use ferry_contract::last_words::LastWords;
use ferry_observe::Listeners;
use ferry_process::{exit, fork, report};
use ferry_terms::error::{Error, Result};
use ferry_terms::settings::Settings;
use parking_lot::Mutex;

use crate::library::Registry;

/// How far recording has come.
#[derive(Default)]
pub struct Progress {
    /// Of the selected regions.
    pub launches: AtomicU64,
    pub slow_launches: AtomicU32,
    pub is_done: AtomicBool,
}

pub struct Program {
    pub libraries: Registry,
    pub listeners: Listeners,
    settings: OnceLock<Arc<Settings>>,
    read_settings: fn() -> Settings,
    pub(crate) device_count: AtomicUsize,
    pub(crate) started_count: AtomicUsize,
    pub(crate) recorded: Progress,
    is_replay: AtomicBool,
    /// The devices', for what their kernels leave when they fail.
    pub(crate) servers: Mutex<Vec<&'static Server>>,
    pub(crate) last_words: Mutex<Vec<&'static LastWords>>,
}

impl Program {
    pub(crate) fn new(read_settings: fn() -> Settings) -> Self {
        let (libraries, listeners, settings, device_count, started_count, servers, last_words) =
            Default::default();
        Self {
            libraries,
            listeners,
            settings,
            read_settings,
            device_count,
            started_count,
            recorded: Progress::default(),
            is_replay: AtomicBool::new(false),
            servers,
            last_words,
        }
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

    /// The settings are not read then, and nobody listens.
    pub(crate) fn begin_replay(&self, settings: Settings) {
        self.is_replay.store(true, Ordering::Relaxed);
        self.settings.get_or_init(|| Arc::new(settings));
    }

    /// That of the devices that have been found so far.
    pub(crate) fn host_number(&self) -> usize {
        self.device_count.load(Ordering::Relaxed)
    }

    #[cold]
    pub fn stop(&self, error: &Error) -> ! {
        exit::give_way();
        // A child that is cut off may find the lists locked.
        let lists =
            fork::admit().map(|()| (self.servers.lock().clone(), self.last_words.lock().clone()));
        let (servers, last_words) = lists.unwrap_or_default();
        let salvage = move || servers.into_iter().for_each(Server::salvage);
        let last_words = Vec::from_iter(last_words.into_iter().filter_map(ferry_calls::last_words));
        report::stop_after(salvage, &last_words, error, || _ = self.listeners.finish())
    }
}

impl Host for Program {
    fn symbol(&self, name: &str) -> Result<usize> {
        if self.is_replay.load(Ordering::Relaxed) {
            return Err(Error::new(
                "the kernel's output needs its program, so it cannot be replayed",
            ));
        }
        self.libraries.host_symbol(name).ok_or_else(|| {
            Error::new(format!("a kernel's output needs `{name}`, which the host's code lacks"))
                .note("Write the same kind of output somewhere in the host's code too.")
        })
    }

    fn stop(&self, error: &Error) -> ! {
        self.stop(error)
    }
}
