//! The libraries that come and go, and which device a number means.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use ferry_process::{exit, fork, libomp};
use ferry_terms::error::{Error, Result};
use ferry_terms::settings::{Demand, Settings};
use ferry_terms::source::Text;

use crate::device::Device;
use crate::discovery::Discovery;
use crate::library::Registration;
use crate::program::Program;
use crate::slot::{Slot, Started};
use crate::{fault, record, unified};

/// `omp_initial_device`. In a construct's call it stands for the default device.
pub const INITIAL_DEVICE: i64 = -1;
pub const INVALID_DEVICE: i64 = -2;

pub struct Runtime {
    pub program: &'static Program,
    discovery: &'static Discovery,
    /// Those that have not unregistered. At exit, the registry keeps those that have.
    live_libraries: AtomicUsize,
    has_had_library: AtomicBool,
    has_fallen_back: Once,
}

impl Runtime {
    /// Its devices are never freed, so that a static destructor can still offload.
    pub fn new(read_settings: fn() -> Settings) -> Self {
        let program = Box::leak(Box::new(Program::new(read_settings)));
        Self {
            program,
            discovery: Box::leak(Box::new(Discovery::new(program))),
            live_libraries: AtomicUsize::new(0),
            has_had_library: AtomicBool::new(false),
            has_fallen_back: Once::new(),
        }
    }

    /// # Safety
    /// The images and what the entries point to stay in memory until [`Runtime::unregister`].
    pub unsafe fn register(&self, registration: Registration) {
        self.forget_addresses();
        ferry_process::constants::note(registration.descriptor);
        // SAFETY: the caller's contract.
        unsafe { self.program.libraries.add(registration) };
        self.live_libraries.fetch_add(1, Ordering::Relaxed);
        if self.requires_unified_memory() {
            unified::anticipate(&self.program.libraries.libraries());
        }
        // libomp takes the dynamic linker's lock while it starts. A constructor holds that lock, so one
        // that offloads would deadlock with a thread that is starting libomp. It cannot start sooner,
        // since it counts the devices for an OMPT tool.
        let is_alone = || std::fs::read_dir("/proc/self/task").is_ok_and(|all| all.count() == 1);
        if !self.has_had_library.swap(true, Ordering::Relaxed) && is_alone() {
            libomp::omp_get_default_device();
        }
    }

    pub fn unregister(&self, descriptor: usize) {
        if fork::admit().is_err() {
            return;
        }
        exit::note_unregistering();
        let libraries = &self.program.libraries;
        if exit::is_the_caller() {
            for library in libraries.libraries().iter().filter(|it| it.descriptor == descriptor) {
                exit::keep_loaded(&library.path());
                self.started().for_each(|started| started.entries.destruct(library));
            }
        } else if let Some(library) = libraries.remove(descriptor) {
            self.forget_addresses();
            self.started().for_each(|started| started.entries.unload(started.device, &library));
            ferry_unified::forget_library(descriptor);
        }
        if self.live_libraries.fetch_sub(1, Ordering::Relaxed) == 1 && exit::is_under_way() {
            exit::begin_the_end();
            self.program.listeners.end_devices_for_the_tool();
        }
    }

    /// Names are found again by their address, where another library may now have another.
    fn forget_addresses(&self) {
        if self.program.host_number() > 0 && fork::admit().is_ok() {
            self.program.listeners.forget_addresses();
            self.started_devices().for_each(|device| device.table.lock().names.forget_addresses());
        }
    }

    fn started(&self) -> impl Iterator<Item = Started> {
        let slots = fork::admit().map(|()| self.discovery.known_slots());
        slots.into_iter().flatten().filter_map(Slot::if_started)
    }

    pub fn started_devices(&self) -> impl Iterator<Item = &'static Device> {
        self.started().map(|started| started.device)
    }

    pub fn warn_of_ranks_on_one_gpu(&self) {
        self.discovery.warn_of_ranks_on_one_gpu();
    }

    pub fn warn_if_nothing_was_recorded(&self) {
        if self.program.listeners.is_anyone() && fork::admit().is_ok() {
            record::warn_if_idle(self.program);
        }
    }

    /// For a program that has yet to compile its kernels.
    pub fn find_all_devices(&self) {
        self.discovery.find_all();
    }

    pub fn device_count(&self) -> usize {
        self.discovery.device_count()
    }

    pub fn slots(&self) -> impl Iterator<Item = &'static Slot> {
        (0..).map_while(|number| self.discovery.slot(number))
    }

    #[inline]
    pub fn requires_unified_memory(&self) -> bool {
        self.program.libraries.requires_unified_memory()
    }

    #[inline]
    fn slot(&self, number: i64) -> Option<&'static Slot> {
        self.discovery.slot(number.try_into().ok()?)
    }

    /// The device that a routine's argument names, or `None` for the host.
    #[inline]
    pub fn named_slot(&self, number: i64) -> Result<Option<&'static Slot>> {
        if let Some(slot) = self.slot(number) {
            return Ok(Some(slot));
        }
        let count = self.device_count() as i64;
        if number == count || number == INITIAL_DEVICE {
            return Ok(None);
        }
        let error = Error::new(match number {
            INVALID_DEVICE => "the device is omp_invalid_device".into(),
            _ => format!("there is no device {number}"),
        });
        let error = match count {
            0 => error.notes(self.discovery.why_no_device()),
            _ => {
                error.note(format!("The devices are 0 to {}, and {count} is the host.", count - 1))
            }
        };
        let is_mandatory = self.program.settings().offload == Demand::Mandatory;
        Err(if number == INVALID_DEVICE || is_mandatory { error.fatal() } else { error })
    }

    #[inline]
    pub fn named_device(&self, number: i64) -> Result<Option<&'static Device>> {
        self.named_slot(number)?.map(|slot| Ok(slot.start()?.device)).transpose()
    }

    /// The device that a construct runs on, or `None` for the host.
    #[inline]
    pub fn device_for_construct(&self, clause: i64) -> Result<Option<Started>> {
        let is_default = clause == INITIAL_DEVICE;
        let number = if is_default { libomp::omp_get_default_device().into() } else { clause };
        match self.slot(number) {
            Some(slot) => slot.start().map(Some),
            None if self.device_count() == 0 && clause != INVALID_DEVICE => {
                self.fall_back(clause).map(|()| None)
            }
            None => self.named_slot(number).map(|_| None).map_err(|error| match is_default {
                true => error.note("It is the default device: see OMP_DEFAULT_DEVICE."),
                false => error,
            }),
        }
    }

    /// With no device at all, the host's data cannot be stale, so the host may do the work.
    fn fall_back(&self, clause: i64) -> Result<()> {
        let demand = self.program.settings().offload;
        // A child that may not look for devices does not know that there are none.
        if demand != Demand::Never && self.discovery.is_behind() {
            fork::admit()?;
        }
        ferry_unified::stand_down();
        let no_device = |what| Error::new(what).notes(self.discovery.why_no_device());
        match demand {
            Demand::Never => {}
            // With no devices, number 0 is the host's.
            Demand::Mandatory if clause == 0 => {}
            Demand::Mandatory => {
                return Err(no_device("OMP_TARGET_OFFLOAD is mandatory, but there is no device"));
            }
            Demand::IfPossible => self.has_fallen_back.call_once(|| {
                log::warn!(
                    "{}",
                    no_device("there is no device, so target regions run on the host")
                );
            }),
        }
        Ok(())
    }

    /// For a construct that has failed. `kernel` is what the host knows a region's by.
    #[cold]
    pub fn stop_at(&self, error: Error, construct: Text, kernel: Option<usize>) -> ! {
        let found = kernel.and_then(|address| self.program.libraries.find_kernel(address));
        self.program.stop(&fault::place(error, construct, found.as_ref().map(|it| &*it.1)))
    }
}
