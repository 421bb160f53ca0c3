//! The process's devices, and which of them a device number means.

mod discovery;
pub mod exit;
pub mod fork;
pub mod rank;

use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

pub use discovery::{Slot, device_count, slot};

use crate::device::Device;
use crate::entries::REGISTRY;
use crate::error::{Error, Result};
use crate::settings::{Demand, settings};
use crate::{libomp, observe, source};

/// `omp_initial_device`. In a construct's call it stands for the default device.
pub const INITIAL_DEVICE: i64 = -1;
pub const INVALID_DEVICE: i64 = -2;

/// What has to happen before the program's own code runs. It starts no driver.
pub fn prepare() {
    static PREPARED: Once = Once::new();
    PREPARED.call_once(|| {
        observe::route_logs_and_panics();
        crate::processors::remember();
        fork::watch();
    });
}

/// The libraries that have not unregistered. At exit, the registry keeps those that have.
static LIVE_LIBRARIES: AtomicUsize = AtomicUsize::new(0);

pub fn note_registered() {
    LIVE_LIBRARIES.fetch_add(1, Ordering::Relaxed);
    // Not sooner: libomp counts the devices for an OMPT tool as it starts.
    start_libomp_if_alone();
}

/// libomp takes the dynamic linker's lock while it starts. A constructor holds that lock, so one that
/// offloads would deadlock with a thread that is starting libomp. LLVM's runtime starts it here too.
fn start_libomp_if_alone() {
    static IS_TRIED: AtomicBool = AtomicBool::new(false);
    let is_alone = || std::fs::read_dir("/proc/self/task").is_ok_and(|all| all.count() == 1);
    if !IS_TRIED.swap(true, Ordering::Relaxed) && is_alone() {
        libomp::omp_get_default_device();
    }
}

pub fn unregister(descriptor: usize) {
    if fork::admit().is_err() {
        return;
    }
    exit::note_unregistering();
    if exit::is_the_caller() {
        for library in REGISTRY.libraries().iter().filter(|it| it.descriptor == descriptor) {
            exit::keep_loaded(&library.path());
            started_devices().for_each(|device| device.destruct(library));
        }
    } else if let Some(library) = REGISTRY.remove(descriptor) {
        source::forget_past_sites();
        started_devices().for_each(|device| device.unload(&library));
    }
    if LIVE_LIBRARIES.fetch_sub(1, Ordering::Relaxed) == 1 && exit::is_under_way() {
        exit::begin_the_end();
        observe::end_devices_for_the_tool();
    }
}

pub fn started_devices() -> impl Iterator<Item = &'static Device> {
    let slots = fork::admit().map(|()| discovery::known_slots());
    slots.into_iter().flatten().filter_map(Slot::if_started)
}

/// The device that a routine's argument names, or `None` for the host.
#[inline]
pub fn named_slot(number: i64) -> Result<Option<&'static Slot>> {
    if let Some(slot) = usize::try_from(number).ok().and_then(slot) {
        return Ok(Some(slot));
    }
    let count = device_count() as i64;
    if number == count || number == INITIAL_DEVICE {
        return Ok(None);
    }
    let error = Error::new(match number {
        INVALID_DEVICE => "the device is omp_invalid_device".into(),
        _ => format!("there is no device {number}"),
    });
    let error = match count {
        0 => error.notes(discovery::why_no_device()),
        _ => error.note(format!("The devices are 0 to {}, and {count} is the host.", count - 1)),
    };
    let must_stop = number == INVALID_DEVICE || settings().offload == Demand::Mandatory;
    Err(if must_stop { error.fatal() } else { error })
}

#[inline]
pub fn named_device(number: i64) -> Result<Option<&'static Device>> {
    named_slot(number)?.map(Slot::start).transpose()
}

/// The device that a construct runs on, or `None` for the host.
#[inline]
pub fn device_for_construct(clause: i64) -> Result<Option<&'static Device>> {
    let is_default = clause == INITIAL_DEVICE;
    let number = if is_default { libomp::omp_get_default_device().into() } else { clause };
    match usize::try_from(number).ok().and_then(slot) {
        Some(slot) => slot.start().map(Some),
        None if device_count() == 0 && clause != INVALID_DEVICE => fall_back(clause).map(|()| None),
        None => named_device(number).map_err(|error| match is_default {
            true => error.note("It is the default device: see OMP_DEFAULT_DEVICE."),
            false => error,
        }),
    }
}

/// With no device at all, the host's data cannot be stale, so the host may do the work.
fn fall_back(clause: i64) -> Result<()> {
    static WARNED: Once = Once::new();
    // A child that may not look for devices does not know that there are none.
    if settings().offload != Demand::Never && discovery::is_behind() {
        fork::admit()?;
    }
    match settings().offload {
        Demand::Never => {}
        // With no devices, number 0 is the host's.
        Demand::Mandatory if clause == 0 => {}
        Demand::Mandatory => {
            let error = Error::new("OMP_TARGET_OFFLOAD is mandatory, but there is no device");
            return Err(error.notes(discovery::why_no_device()));
        }
        Demand::IfPossible => WARNED.call_once(|| {
            let warning = Error::new("there is no device, so target regions run on the host");
            observe::warn(warning.notes(discovery::why_no_device()));
        }),
    }
    Ok(())
}
