//! The calls that the compiler makes for `target`, `target data` and their relatives.
//!
//! A `nowait` construct is called from its task. Unless that is [on trial](crate::tasks), it has met
//! its dependences, and runs like any other.

use std::ffi::{c_char, c_int};

use ferry_contract::llvm::{self, Convention};
use ferry_engine::Geometry;
use ferry_process::exit;
use ferry_process::libomp::Location;
use ferry_runtime::{Action, Ending};
use ferry_terms::error::{Error, Result};

use crate::callers::{Local, Trial, with_local};
use crate::component::{Items, MapType, Mapper};
use crate::items;
use crate::routine::{FAILURE, SUCCESS};
use crate::the_runtime::runtime;

#[repr(C)]
pub struct KernelArguments {
    version: u32,
    count: u32,
    items: Items,
    trip_count: u64,
    flags: u64,
    teams: [i32; 3],
    threads: [i32; 3],
    shared_bytes: u32,
}

const NOWAIT: u64 = 1;

/// What every construct's call comes to.
struct Call<'a> {
    location: Option<&'a Location>,
    device: i64,
    count: usize,
    items: Items,
    action: Action,
    ending: Ending,
}

impl Call<'_> {
    /// Anything but [`SUCCESS`] makes the compiler's code run a region on the host.
    ///
    /// # Safety
    /// The items are the compiler's, for this action.
    #[inline]
    unsafe fn run(&self) -> c_int {
        // SAFETY: the caller's contract.
        match with_local(|local| unsafe { self.run_as(local) }) {
            Ok(true) => SUCCESS,
            Ok(false) => FAILURE,
            Err(_) if self.is_left_behind() => SUCCESS,
            Err(error) => self.stop(error),
        }
    }

    /// Says whether the work has been seen to. If not, the host is to do it.
    ///
    /// # Safety
    /// As for [`Call::run`].
    #[inline]
    unsafe fn run_as(&self, local: &mut Local) -> Result<bool> {
        let (Local { caller, trial, dependences, .. }, runtime) = (local, runtime());
        let is_on_trial = *trial == Trial::Open;
        let Some(started) = runtime.device_for_construct(self.device)? else {
            return Ok(is_on_trial);
        };
        // SAFETY: the caller's contract. A mapper may read what a predecessor has yet to write.
        if is_on_trial && unsafe { self.items.have_mappers(self.count) } {
            return Ok(true);
        }
        let clauses = &mut caller.space.clauses;
        clauses.construct = Location::text(self.location);
        clauses.unified_memory = runtime.requires_unified_memory();
        // SAFETY: the caller's contract.
        let outcome = unsafe {
            items::decode(&self.items, self.count, &self.action, clauses).and_then(|()| {
                if !is_on_trial {
                    return caller.perform(started, &self.action, self.ending);
                }
                if caller.chain(started, &self.action, dependences)? {
                    *trial = Trial::Submitted;
                }
                Ok(())
            })
        };
        let device = started.device;
        if let Err(error) = outcome {
            if self.is_left_behind() {
                caller.abandon(device);
            }
            // Another thread's work may still use the plan's memory, and the program is about to stop.
            std::mem::forget(std::mem::take(&mut caller.space));
            let table = runtime.program.listeners.table_after_failure(device.subject());
            return Err(error.on_device(device.number()).notes(table));
        }
        if matches!(self.action, Action::EnterData) {
            // SAFETY: the caller's contract.
            unsafe { self.items.return_addresses(self.count, &caller.space.plan.addresses) };
        }
        caller.space.clauses.clear();
        caller.space.plan.clear();
        Ok(true)
    }

    /// The program has exited without waiting for this task, and its device may have gone.
    fn is_left_behind(&self) -> bool {
        self.ending == Ending::WithTask && exit::is_ending_on_another_thread()
    }

    #[cold]
    fn stop(&self, error: Error) -> ! {
        let kernel = match self.action {
            Action::Region { host_address, .. } => Some(host_address),
            _ => None,
        };
        runtime().stop_at(error, Location::text(self.location), kernel)
    }
}

impl KernelArguments {
    /// # Safety
    /// They are the compiler's, for the region that it knows by `host_address`.
    #[inline]
    unsafe fn launch(
        &self,
        location: Option<&Location>,
        device: i64,
        host_address: usize,
        ending: Ending,
    ) -> c_int {
        let Self { version, count, items, trip_count, shared_bytes, .. } = *self;
        let geometry = Geometry {
            // A region without `teams` says -1, and has one.
            teams: self.teams.map(|count| count.try_into().unwrap_or(1)),
            threads: self.threads.map(|count| count.try_into().unwrap_or(0)),
            trip_count,
            shared_bytes,
        };
        let ending = if self.flags & NOWAIT != 0 { Ending::WithTask } else { ending };
        let Some(convention) = Convention::with_arguments(version) else {
            let what = format!("the compiler passes version {version} of a kernel's arguments");
            let error = Error::new(what).note(llvm::Served.to_string());
            runtime().stop_at(error, Location::text(location), Some(host_address))
        };
        let count = count.saturating_sub(convention.environment_is_last.into()) as usize;
        let action = Action::Region { host_address, convention, geometry };
        let call = Call { location, device, count, items, action, ending };
        // SAFETY: the caller's contract.
        unsafe { call.run() }
    }
}

macro_rules! regions {
    ($($(#[$about:meta])* $name:ident: $ending:ident;)*) => {$(
        $(#[$about])*
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            location: Option<&Location>,
            device: i64,
            _teams: i32,
            _threads: i32,
            host_address: usize,
            arguments: &KernelArguments,
        ) -> c_int {
            // SAFETY: the compiler's contract.
            unsafe { arguments.launch(location, device, host_address, Ending::$ending) }
        }
    )*};
}

regions! {
    __tgt_target_kernel: OnReturn;
    /// The dependences that follow are always empty.
    __tgt_target_kernel_nowait: OnReturn;
    /// From a function that has the compiler stage's checks.
    __ferry_target_kernel: ByCatchingUp;
}

macro_rules! data_constructs {
    ($($name:ident: $action:ident, $ending:ident;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            location: Option<&Location>,
            device: i64,
            count: u32,
            bases: *mut usize,
            starts: *const usize,
            sizes: *const i64,
            types: *const MapType,
            names: *const *const c_char,
            mappers: *const Option<Mapper>,
        ) {
            let items = Items { bases, starts, sizes, types, names, mappers };
            let (action, ending) = (Action::$action, Ending::$ending);
            let call = Call { location, device, count: count as usize, items, action, ending };
            // SAFETY: the compiler's contract.
            unsafe { call.run() };
        }
    )*};
}

data_constructs! {
    __tgt_target_data_begin_mapper: EnterData, OnReturn;
    __tgt_target_data_begin_nowait_mapper: EnterData, WithTask;
    __tgt_target_data_end_mapper: ExitData, OnReturn;
    __tgt_target_data_end_nowait_mapper: ExitData, WithTask;
    __tgt_target_data_update_mapper: Update, OnReturn;
    __tgt_target_data_update_nowait_mapper: Update, WithTask;
}

/// libomp asks this of a task that left work queued. Ferry's tasks end with their work.
#[unsafe(no_mangle)]
extern "C" fn __tgt_target_nowait_query(_handle: *mut usize) {}

/// libomp calls this at a `taskwait`, for the same reason.
#[unsafe(no_mangle)]
extern "C" fn __tgt_target_sync(_: Option<&Location>, _thread: i32, _task: usize, _event: usize) {}
