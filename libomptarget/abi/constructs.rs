//! The calls that the compiler makes for `target`, `target data` and their relatives.
//!
//! A `nowait` construct is a libomp task that has met its dependences by the time it calls here, so
//! it runs like any other, on the task's thread and a stream of its own.

use std::cell::Cell;
use std::ffi::c_int;

use super::items::{Items, Purpose};
use super::{FAILURE, SUCCESS};
use crate::device::{Construct, TargetRegion};
use crate::entries::REGISTRY;
use crate::error::{Error, Result};
use crate::exec::Geometry;
use crate::libomp::Location;
use crate::mapping::{Clauses, Plan};
use crate::observe::{self, Scope, ScopeKind};
use crate::{runtime, source};

/// The layout that clang 19 to 22 use.
const KERNEL_ARGUMENTS_VERSION: u32 = 3;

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

/// What every construct's call starts with.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub location: Option<&'a Location>,
    pub device: i64,
    pub count: usize,
    pub nowait: bool,
    pub items: Items,
}

/// Kept from one construct to the next, so that its lists need no allocation.
#[derive(Default)]
struct Workspace {
    clauses: Clauses,
    plan: Plan,
}

thread_local!(static WORKSPACE: Cell<Option<Box<Workspace>>> = const { Cell::new(None) });

impl Call<'_> {
    /// Says whether a device did the work. If not, the host is to.
    ///
    /// # Safety
    /// The items are the compiler's.
    #[inline]
    unsafe fn run(
        self,
        purpose: Purpose,
        kind: ScopeKind,
        work: impl FnOnce(&mut Construct<'_>) -> Result<()>,
    ) -> Result<bool> {
        let Some(device) = runtime::device_for_construct(self.device)? else { return Ok(false) };
        // A static destructor runs after the thread's own variables have gone.
        let mut workspace = WORKSPACE.try_with(Cell::take).ok().flatten().unwrap_or_default();
        let Workspace { clauses, plan } = &mut *workspace;
        clauses.construct = Location::text(self.location);
        clauses.unified_memory = REGISTRY.requires_unified_memory();
        // SAFETY: the caller's contract.
        let decoded = unsafe { self.items.decode(self.count, purpose, clauses) };
        let run = |()| {
            let scope = Scope::if_heard(device, kind, clauses.construct, self.nowait);
            let perform = || Construct::new(device, clauses, plan, scope.as_deref()).perform(work);
            // libomp waits for the threads that run `nowait` regions, so they cannot be held up.
            if self.nowait { perform() } else { runtime::exit::as_construct(perform) }
        };
        if let Err(error) = decoded.and_then(run) {
            if self.is_left_behind() {
                device.abandon(plan);
            }
            // Queued work may still use the plan's memory, and the program is about to stop.
            std::mem::forget(workspace);
            return Err(error
                .on_device(device.number())
                .notes(observe::table_after_failure(device)));
        }
        clauses.clear();
        plan.clear();
        let _ = WORKSPACE.try_with(|kept| kept.set(Some(workspace)));
        Ok(true)
    }

    /// The program has exited without waiting for this task, and its device may have gone.
    fn is_left_behind(self) -> bool {
        self.nowait && runtime::exit::is_ending_on_another_thread()
    }

    #[cold]
    fn fail(self, error: Error, kernel: Option<usize>) {
        if !self.is_left_behind() {
            self.stop(error, kernel)
        }
    }

    #[cold]
    fn stop(self, error: Error, kernel: Option<usize>) -> ! {
        runtime::exit::give_way();
        if let Some(line) = Location::text(self.location).line() {
            observe::stop(&error.at(line));
        }
        let error = error.note(source::NAMES_NEED_DEBUG_INFORMATION);
        match kernel.and_then(|address| REGISTRY.find_kernel(address)) {
            Some((_, name)) => observe::stop(&error.at(source::describe_kernel(&name))),
            None => observe::stop(&error),
        }
    }

    /// # Safety
    /// The items are the compiler's.
    pub unsafe fn data(self, purpose: Purpose) {
        let kind = match purpose {
            Purpose::Exit => ScopeKind::Exit,
            Purpose::Update => ScopeKind::Update,
            _ => ScopeKind::Enter,
        };
        let work = |construct: &mut Construct<'_>| match purpose {
            Purpose::Exit => construct.exit_data(),
            Purpose::Update => construct.update(),
            _ => construct.enter_data().map(|addresses| {
                // SAFETY: the caller's contract.
                unsafe { self.items.return_addresses(self.count, addresses) }
            }),
        };
        // SAFETY: the caller's contract.
        if let Err(error) = unsafe { self.run(purpose, kind, work) } {
            self.fail(error, None);
        }
    }

    /// Anything but [`SUCCESS`] makes the compiler's code run the region on the host.
    ///
    /// # Safety
    /// The items are the compiler's, for this region.
    pub unsafe fn launch(self, region: &TargetRegion) -> c_int {
        // SAFETY: the caller's contract.
        match unsafe {
            self.run(Purpose::Kernel, ScopeKind::Kernel(region.host_address), |it| it.run(region))
        } {
            Ok(true) => SUCCESS,
            Ok(false) => FAILURE,
            Err(error) => {
                self.fail(error, Some(region.host_address));
                SUCCESS
            }
        }
    }
}

/// A region without `teams` says -1, and has one.
pub fn geometry(teams: [i32; 3], threads: [i32; 3], trip_count: u64) -> Geometry {
    Geometry {
        teams: teams.map(|count| count.try_into().unwrap_or(1)),
        threads: threads.map(|count| count.try_into().unwrap_or(0)),
        trip_count,
        shared_bytes: 0,
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __tgt_target_kernel(
    location: Option<&Location>,
    device: i64,
    _teams: i32,
    _threads: i32,
    host_address: usize,
    arguments: &KernelArguments,
) -> c_int {
    let KernelArguments { version, count, items, teams, threads, shared_bytes, .. } = *arguments;
    let nowait = arguments.flags & NOWAIT != 0;
    let call = Call { location, device, count: count as usize, nowait, items };
    if version != KERNEL_ARGUMENTS_VERSION {
        let what = format!("the compiler passes version {version} of a kernel's arguments");
        call.stop(
            Error::new(what).note("Ferry serves clang and flang 19 to 22."),
            Some(host_address),
        );
    }
    let geometry = Geometry { shared_bytes, ..geometry(teams, threads, arguments.trip_count) };
    let region = TargetRegion { host_address, geometry, nowait };
    // SAFETY: the compiler's contract.
    unsafe { call.launch(&region) }
}

/// The dependences that follow in the `nowait` form are always empty.
#[unsafe(no_mangle)]
unsafe extern "C" fn __tgt_target_kernel_nowait(
    location: Option<&Location>,
    device: i64,
    teams: i32,
    threads: i32,
    host_address: usize,
    arguments: &KernelArguments,
) -> c_int {
    // SAFETY: the compiler's contract.
    unsafe { __tgt_target_kernel(location, device, teams, threads, host_address, arguments) }
}

macro_rules! data_constructs {
    ($($name:ident: $purpose:ident, $nowait:literal;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            location: Option<&Location>,
            device: i64,
            count: u32,
            bases: *mut usize,
            starts: *const usize,
            sizes: *const i64,
            types: *const super::items::MapType,
            names: *const *const std::ffi::c_char,
            mappers: *const Option<super::items::Mapper>,
        ) {
            let items = Items { bases, starts, sizes, types, names, mappers };
            let call = Call { location, device, count: count as usize, nowait: $nowait, items };
            // SAFETY: the compiler's contract.
            unsafe { call.data(Purpose::$purpose) }
        }
    )*};
}

data_constructs! {
    __tgt_target_data_begin_mapper: Enter, false;
    __tgt_target_data_begin_nowait_mapper: Enter, true;
    __tgt_target_data_end_mapper: Exit, false;
    __tgt_target_data_end_nowait_mapper: Exit, true;
    __tgt_target_data_update_mapper: Update, false;
    __tgt_target_data_update_nowait_mapper: Update, true;
}

/// libomp asks this of a task that left work queued. Ferry's tasks end with their work.
#[unsafe(no_mangle)]
extern "C" fn __tgt_target_nowait_query(_handle: *mut usize) {}

/// libomp calls this at a `taskwait`, for the same reason.
#[unsafe(no_mangle)]
extern "C" fn __tgt_target_sync(_: Option<&Location>, _thread: i32, _task: usize, _event: usize) {}
