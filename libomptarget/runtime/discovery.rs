//! Finds the devices on which some registered image can run.
//!
//! A library that is opened later may bring more. They are numbered after those that are known.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Once};

use ferry_image::{self as image, Code};
use ferry_plugin_api::{DeviceInfo, Plugin, Target};
use ferry_plugin_registry::PluginKind;
use parking_lot::RwLock;

use super::{fork, rank};
use crate::device::Device;
use crate::entries::{Library, REGISTRY};
use crate::error::{Error, Result};
use crate::observe;
use crate::once::SlowOnce;
use crate::settings::{Demand, settings};

/// A device's number, before and after it is started. Never freed, so that a static destructor
/// can still offload.
pub struct Slot {
    pub number: usize,
    pub kind: PluginKind,
    plugin: &'static dyn Plugin,
    index: usize,
    device: SlowOnce<Result<Device>>,
}

static SLOTS: RwLock<Vec<&'static Slot>> = RwLock::new(Vec::new());
static SEEN_GENERATION: AtomicU64 = AtomicU64::new(0);

impl Slot {
    pub fn info(&self) -> &DeviceInfo {
        &self.plugin.devices()[self.index]
    }

    #[inline]
    pub fn start(&'static self) -> Result<&'static Device> {
        fork::admit()?;
        let device = self.device.get_or_init(|| self.open());
        let device = device.as_ref().map_err(|error| error.clone().on_device(self.number))?;
        device.catch_up();
        Ok(device)
    }

    fn open(&self) -> Result<Device> {
        if REGISTRY.requires_unified_memory() && !self.info().capabilities.reaches_pageable_memory {
            observe::warn(format_args!(
                "the program requires unified_shared_memory, but kernels on device {} can use only \
                 pinned and managed host memory\n  {}",
                self.number,
                self.kind.unified_memory_advice()
            ));
        }
        Device::open(self.number, self.kind, self.plugin, self.index)
    }

    pub fn if_started(&'static self) -> Option<&'static Device> {
        self.device.get()?.as_ref().ok()
    }
}

#[inline]
pub fn slot(number: usize) -> Option<&'static Slot> {
    catch_up();
    SLOTS.read().get(number).copied()
}

pub fn device_count() -> usize {
    catch_up();
    SLOTS.read().len()
}

pub fn known_slots() -> Vec<&'static Slot> {
    SLOTS.read().clone()
}

#[inline]
fn catch_up() {
    let generation = REGISTRY.generation();
    if SEEN_GENERATION.load(Ordering::Acquire) != generation && fork::admit().is_ok() {
        discover();
        SEEN_GENERATION.store(generation, Ordering::Release);
    }
}

/// Whether a library has registered since devices were last looked for.
pub fn is_behind() -> bool {
    SEEN_GENERATION.load(Ordering::Acquire) != REGISTRY.generation()
}

type Started = ferry_plugin_api::Result<Box<dyn Plugin>>;

/// The plugin that the user chose, or else those for which the program has code, started.
fn plugins(libraries: &[Arc<Library>]) -> impl Iterator<Item = (PluginKind, &'static Started)> {
    static PLUGINS: [SlowOnce<Started>; PluginKind::ALL.len()] = [const { SlowOnce::new() }; _];
    let is_wanted = |&(kind, _): &(PluginKind, _)| {
        let suits =
            |code: &Code| settings().only_plugin.map_or(kind.may_run(code), |only| only == kind);
        settings().offload != Demand::Never
            && libraries.iter().flat_map(|library| &library.codes).any(suits)
    };
    let wanted = PluginKind::ALL.into_iter().zip(&PLUGINS).filter(is_wanted);
    wanted.map(|(kind, plugin)| (kind, plugin.get_or_init(|| start(kind))))
}

fn start(kind: PluginKind) -> Started {
    let started = observe::starting_driver(kind, || kind.start());
    if started.is_ok() && !matches!(kind, PluginKind::Host | PluginKind::Sim) {
        fork::note_driver();
    }
    started
}

#[cold]
fn discover() {
    super::prepare();
    observe::start();
    let libraries = REGISTRY.libraries();
    let mut idle = Vec::new();
    for (kind, plugin) in plugins(&libraries) {
        let Ok(plugin) = plugin else { continue };
        let mut slots = SLOTS.write();
        let is_known = |index| slots.iter().any(|slot| (slot.kind, slot.index) == (kind, index));
        let fits =
            |index: usize| libraries.iter().any(|it| it.fits(plugin.devices()[index].target));
        let mut new: Vec<_> =
            (0..plugin.devices().len()).filter(|&index| !is_known(index) && fits(index)).collect();
        if settings().device_per_rank {
            rank::put_own_first(&mut new);
        }
        for index in new {
            let (number, plugin, device) = (slots.len(), &**plugin, SlowOnce::new());
            slots.push(Box::leak(Box::new(Slot { number, kind, plugin, index, device })));
        }
        if !slots.iter().any(|slot| slot.kind == kind) {
            idle.extend(misfits(&**plugin, &libraries));
        }
    }
    // With no device at all, the first construct says so.
    if !idle.is_empty() && !SLOTS.read().is_empty() {
        static WARNED: Once = Once::new();
        let warning = Error::new("a GPU is left unused").notes(carried(&libraries)).notes(idle);
        WARNED.call_once(|| observe::warn(warning));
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

/// The notes for a message that there is no device.
pub fn why_no_device() -> Vec<String> {
    if settings().offload == Demand::Never {
        return vec!["OMP_TARGET_OFFLOAD is disabled.".into()];
    }
    let libraries = REGISTRY.libraries();
    if libraries.is_empty() {
        return vec!["The program carries no device code. Build it with `ferry cc`.".into()];
    }
    let mut notes = carried(&libraries);
    notes
        .extend(settings().only_plugin.map(|kind| format!("FERRY_ON allows only {kind} devices.")));
    for (_, plugin) in plugins(&libraries) {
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
