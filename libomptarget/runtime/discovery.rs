//! Finds the devices on which some registered image can run.
//!
//! A library that is opened later may bring more. They are numbered after those that are known.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Once, OnceLock};

use ferry_image as image;
use ferry_plugin_api::{DeviceInfo, Plugin, Target};
use ferry_plugin_registry::PluginKind;
use ferry_process::once::SlowOnce;
use ferry_process::{fork, rank};
use ferry_terms::error::Error;
use ferry_terms::settings::Demand;
use parking_lot::RwLock;

use crate::device::Failures;
use crate::library::Library;
use crate::program::Program;
use crate::slot::Slot;

type Started = ferry_plugin_api::Result<Box<dyn Plugin>>;

pub struct Discovery {
    program: &'static Program,
    plugins: [SlowOnce<Started>; PluginKind::ALL.len()],
    failures: Failures,
    slots: RwLock<Vec<&'static Slot>>,
    /// Most constructs are for it, and need no lock.
    first: OnceLock<&'static Slot>,
    seen_generation: AtomicU64,
    /// The program compiles its kernels as it runs, for the devices that it finds.
    wants_all: AtomicBool,
    has_warned: Once,
}

impl Discovery {
    pub fn new(program: &'static Program) -> Self {
        let (plugins, failures, slots, first, seen_generation, wants_all) = Default::default();
        Self {
            program,
            plugins,
            failures,
            slots,
            first,
            seen_generation,
            wants_all,
            has_warned: Once::new(),
        }
    }

    #[inline]
    pub fn slot(&'static self, number: usize) -> Option<&'static Slot> {
        self.look_again();
        let first = self.first.get().filter(|_| number == 0).copied();
        first.or_else(|| self.slots.read().get(number).copied())
    }

    pub fn device_count(&'static self) -> usize {
        self.look_again();
        self.slots.read().len()
    }

    /// From now on a device counts even if there is no code for it yet.
    pub fn find_all(&'static self) {
        self.wants_all.store(true, Ordering::Relaxed);
        if fork::admit().is_ok() {
            self.discover();
        }
    }

    fn wants_all(&self) -> bool {
        self.wants_all.load(Ordering::Relaxed)
    }

    pub fn known_slots(&self) -> Vec<&'static Slot> {
        self.slots.read().clone()
    }

    #[inline]
    fn look_again(&'static self) {
        let generation = self.program.libraries.generation();
        if self.seen_generation.load(Ordering::Acquire) != generation && fork::admit().is_ok() {
            self.discover();
            self.seen_generation.store(generation, Ordering::Release);
        }
    }

    /// Whether a library has registered since devices were last looked for.
    pub fn is_behind(&self) -> bool {
        self.seen_generation.load(Ordering::Acquire) != self.program.libraries.generation()
    }

    /// The plugin that the user chose, or else those for which the program has code, started.
    fn plugins(
        &'static self,
        libraries: &[Arc<Library>],
    ) -> impl Iterator<Item = (PluginKind, &'static Started)> {
        let settings = self.program.settings();
        let is_wanted = |&(kind, _): &(PluginKind, _)| {
            let suits = |by_default| settings.only_plugin.map_or(by_default, |only| only == kind);
            let mut codes = libraries.iter().flat_map(|library| &library.codes);
            settings.offload != Demand::Never
                && (codes.any(|code| suits(kind.may_run(code)))
                    || self.wants_all() && suits(kind != PluginKind::Sim))
        };
        let wanted = PluginKind::ALL.into_iter().zip(&self.plugins).filter(is_wanted);
        wanted.map(|(kind, plugin)| (kind, plugin.get_or_init(|| self.start(kind))))
    }

    fn start(&self, kind: PluginKind) -> Started {
        let started = self.program.listeners.starting_driver(kind.name(), || kind.start());
        if started.is_ok() && !kind.survives_fork() {
            fork::note_driver();
        }
        started
    }

    #[cold]
    fn discover(&'static self) {
        let libraries = self.program.libraries.libraries();
        let mut idle = Vec::new();
        for (kind, plugin) in self.plugins(&libraries) {
            let Ok(plugin) = plugin else { continue };
            let mut slots = self.slots.write();
            let is_known =
                |index| slots.iter().any(|slot| (slot.kind, slot.index) == (kind, index));
            let fits =
                |index: usize| libraries.iter().any(|it| it.fits(plugin.devices()[index].target));
            let mut new: Vec<_> = (0..plugin.devices().len())
                .filter(|&index| !is_known(index) && (self.wants_all() || fits(index)))
                .collect();
            if self.program.settings().device_per_rank == Some(true) {
                rank::put_own_first(&mut new);
            }
            for index in new {
                let slot =
                    Slot::new(self.program, &self.failures, slots.len(), (kind, index), &**plugin);
                slots.push(Box::leak(Box::new(slot)));
                self.first.get_or_init(|| slots[0]);
            }
            self.program.device_count.store(slots.len(), Ordering::Relaxed);
            if !slots.iter().any(|slot| slot.kind == kind) {
                idle.extend(misfits(&**plugin, &libraries));
            }
        }
        // With no device at all, the first construct says so.
        if !idle.is_empty() && !self.slots.read().is_empty() {
            let warning = Error::new("a GPU is left unused").notes(carried(&libraries)).notes(idle);
            self.has_warned.call_once(|| log::warn!("{warning}"));
        }
    }

    /// At the exit, since until then the program may yet choose another device.
    pub fn warn_of_ranks_on_one_gpu(&self) {
        // The second rank speaks for its machine, and its choice shows whether the program makes one.
        let is_unset = self.program.settings().device_per_rank.is_none();
        if !is_unset || rank::local_rank() != Some(1) || fork::admit().is_err() {
            return;
        }
        let mut gpus = self.known_slots();
        gpus.retain(|slot| slot.kind != PluginKind::Host);
        let is_used = |slot: &&'static Slot| slot.if_started().is_some();
        if gpus.len() > 1 && is_used(&gpus[0]) && !gpus[1..].iter().any(is_used) {
            log::warn!(
                "this machine's ranks used only the first of its {} GPUs\n  \
                 FERRY_DEVICE_PER_RANK=on gives each rank another, and `off` ends this warning.",
                gpus.len()
            );
        }
    }

    /// The notes for a message that there is no device.
    pub fn why_no_device(&'static self) -> Vec<String> {
        if self.program.settings().offload == Demand::Never {
            return vec!["OMP_TARGET_OFFLOAD is disabled.".into()];
        }
        let libraries = self.program.libraries.libraries();
        if libraries.is_empty() {
            return vec!["The program carries no device code. Build it with `ferry cc`.".into()];
        }
        let mut notes = carried(&libraries);
        notes.extend(
            self.program
                .settings()
                .only_plugin
                .map(|kind| format!("FERRY_ON allows only {kind} devices.")),
        );
        for (_, plugin) in self.plugins(&libraries) {
            match plugin {
                Ok(plugin) => notes.extend(misfits(&**plugin, &libraries)),
                Err(cause) => notes.push(format!("{cause}.")),
            }
        }
        if libraries.iter().all(|library| Target::SIMULATED.iter().any(|&it| library.fits(it))) {
            notes.push("`ferry run --on sim` runs it on the simulator.".into());
        }
        notes
    }
}

fn carried(libraries: &[Arc<Library>]) -> Vec<String> {
    let describe = |library: &Arc<Library>| {
        format!("{} carries code for {}.", library.path(), library.carries())
    };
    libraries.iter().map(describe).collect()
}

fn misfits(plugin: &dyn Plugin, libraries: &[Arc<Library>]) -> Vec<String> {
    let describe = |info: &DeviceInfo| {
        let codes = libraries.iter().flat_map(|library| &library.codes);
        format!("{} is {}. {}", info.name, info.target, image::advice_for(codes, info.target))
    };
    let mut lines: Vec<_> = plugin.devices().iter().map(describe).collect();
    lines.dedup();
    lines
}
