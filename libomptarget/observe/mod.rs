//! One stream of events that tells what Ferry does, its listeners, and all that is printed.
//!
//! - With no listener no [`Scope`] is made, and so no event: a construct pays a few branches.
//! - Events are told on the thread that does the work, with none of the runtime's locks held.
//! - A listener never fails the program's work. Only the checker changes the exit status.

mod check;
mod debug;
mod event;
mod info;
mod names;
mod ompt;
mod profile;
mod report;

use std::sync::Once;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use ferry_plugin_registry::PluginKind;

pub use check::guarding;
pub use debug::{parse_debug_filter, route_logs_and_panics};
pub use event::{Direction, Event, Motion, Operation, Scope, ScopeKind, Span, Submission};
pub use info::{dump_table, set_info_bits, table_after_failure};
pub use report::{error, print, stop, warn};

use crate::device::Device;
use crate::error::Result;
use crate::settings::settings;
use crate::source::Text;

bitflags::bitflags! {
    #[derive(Clone, Copy)]
    struct Listeners: u32 {
        /// `LIBOMPTARGET_INFO` and `LIBOMPTARGET_DEBUG`.
        const LINES = 1;
        const PROFILE = 1 << 1;
        const CHECKER = 1 << 2;
        const OMPT = 1 << 3;
        const NVTX = 1 << 4;
    }
}

static LISTENERS: AtomicU32 = AtomicU32::new(0);

#[inline]
fn listeners() -> Listeners {
    Listeners::from_bits_retain(LISTENERS.load(Relaxed))
}

fn set_listening(listeners: Listeners, listens: bool) {
    match listens {
        true => LISTENERS.fetch_or(listeners.bits(), Relaxed),
        false => LISTENERS.fetch_and(!listeners.bits(), Relaxed),
    };
}

/// Subscribes whoever the environment names.
pub fn start() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let settings = settings();
        info::start(settings.info);
        settings.profile.as_deref().inspect(|path| profile::start(path));
        set_listening(Listeners::PROFILE, settings.profile.is_some());
        set_listening(Listeners::CHECKER, settings.check);
        set_listening(Listeners::NVTX, settings.has_nvtx_tool);
        // SAFETY: the handler only stores to an atomic.
        unsafe { libc::pthread_atfork(None, None, Some(leave_the_files_to_the_parent)) };
    });
}

/// A child from `fork` has only a copy of what was gathered.
extern "C" fn leave_the_files_to_the_parent() {
    set_listening(Listeners::PROFILE | Listeners::CHECKER, false);
}

/// It has to come before libomp's destructor, which ends the tool, and which may run before Ferry's.
pub fn end_devices_for_the_tool() {
    if listeners().contains(Listeners::OMPT) {
        ompt::finish();
        set_listening(Listeners::OMPT, false);
    }
}

/// Says whether the checker found a certain error.
fn finish() -> bool {
    let gathering = Listeners::PROFILE | Listeners::CHECKER;
    let listeners = Listeners::from_bits_retain(LISTENERS.fetch_and(!gathering.bits(), Relaxed));
    end_devices_for_the_tool();
    if listeners.contains(Listeners::PROFILE) {
        profile::finish();
    }
    listeners.contains(Listeners::CHECKER) && check::finish()
}

/// Runs after the program's exit handlers and static destructors, which may still offload.
#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = {
    extern "C" fn at_exit() {
        if !listeners().is_empty() {
            report::flush_the_programs_output();
            check::report_what_is_still_mapped();
            if finish() {
                report::exit_with_failure();
            }
        }
    }
    at_exit
};

/// Whether each operation has to run alone and to its end, since a listener reads its data.
pub fn wants_single_steps() -> bool {
    listeners().intersects(Listeners::CHECKER | Listeners::OMPT)
}

pub fn wants_times() -> bool {
    listeners().intersects(Listeners::PROFILE | Listeners::CHECKER | Listeners::OMPT)
}

fn next_id() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Relaxed) + 1
}

impl<'a> Scope<'a> {
    #[inline]
    pub fn if_heard(
        device: &'a Device,
        kind: ScopeKind,
        source: Text,
        nowait: bool,
    ) -> Option<Box<Self>> {
        (!listeners().is_empty()).then(|| Self::new(device, kind, source, nowait))
    }

    #[cold]
    fn new(device: &'a Device, kind: ScopeKind, source: Text, nowait: bool) -> Box<Self> {
        let began = Instant::now();
        let caller = if listeners().contains(Listeners::OMPT) { names::caller() } else { 0 };
        let (id, place) = (next_id(), names::place(kind, source));
        let tool_data = Default::default();
        Box::new(Self { id, device, kind, nowait, place, caller, began, tool_data })
    }

    pub fn emit(&self, event: &Event<'_>) {
        let listeners = listeners();
        for (listener, hear) in [
            (Listeners::LINES, info::hear as fn(&Scope<'_>, &Event<'_>)),
            (Listeners::NVTX, name_the_range_for_nsight),
            (Listeners::OMPT, ompt::hear),
            (Listeners::CHECKER, check::hear),
            (Listeners::PROFILE, profile::hear),
        ] {
            if listeners.contains(listener) {
                hear(self, event);
            }
        }
    }
}

fn name_the_range_for_nsight(scope: &Scope<'_>, event: &Event<'_>) {
    match event {
        Event::Began(_) if scope.is_routine() => _ = nvtx::range_push!("{}", scope.title()),
        Event::Began(_) => _ = nvtx::range_push!("{} {}", scope.title(), scope.place),
        Event::Ended => _ = nvtx::range_pop!(),
        _ => {}
    }
}

fn routine<'a>(device: &'a Device, name: &'static str) -> Option<Box<Scope<'a>>> {
    Scope::if_heard(device, ScopeKind::Routine(name), Text::default(), false)
}

/// Tells of one thing that a routine has done.
#[inline]
pub fn in_routine<'a>(
    device: &Device,
    name: &'static str,
    event: impl FnOnce() -> Option<Event<'a>>,
) {
    if let Some(scope) = routine(device, name)
        && let Some(event) = event()
    {
        scope.emit(&event);
    }
}

/// Tells of a routine whose `work` is one operation, and returns when that has finished.
pub fn around_routine(
    device: &Device,
    name: &'static str,
    operation: Operation,
    work: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let Some(scope) = routine(device, name) else { return work() };
    scope.emit(&Event::Began(None));
    scope.emit(&Event::Starting(&operation));
    let start = Instant::now();
    let result = work();
    let span = Span { start, end: Instant::now(), stream: None };
    scope.emit(&Event::Started(&operation));
    scope.emit(&Event::Finished(&operation, span));
    scope.emit(&Event::Ended);
    result
}

/// A driver starts before it has a device that an event could belong to.
pub fn starting_driver<T>(kind: PluginKind, start: impl FnOnce() -> T) -> T {
    let (began, started) = (Instant::now(), start());
    log::debug!(target: "runtime", "starting the {kind} plugin took {:?}", began.elapsed());
    profile::add_preparation("starting a driver", began);
    started
}

/// Tells of the runtime's own work, which `began` earlier and has just ended.
pub fn prepared(device: &Device, name: &'static str, began: Instant, event: &Event<'_>) {
    // Not sooner: libomp asks for the number of devices before it has started its tool.
    ompt::connect();
    if let Some(mut scope) = routine(device, name) {
        scope.began = began;
        scope.emit(event);
    }
}
