//! Who listens, and what each has gathered.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Instant;

use ferry_terms::settings::Settings;

use crate::check::Checking;
use crate::event::{Event, Likeness, Scope, Subject};
use crate::info::{self, Lines};
use crate::names::Names;
use crate::ompt;
use crate::profile::Profiling;

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq)]
    pub(crate) struct Kinds: u32 {
        /// `LIBOMPTARGET_INFO` and `LIBOMPTARGET_DEBUG`.
        const LINES = 1;
        const PROFILE = 1 << 1;
        const CHECKER = 1 << 2;
        const OMPT = 1 << 3;
        const NVTX = 1 << 4;
        /// It hears no event, but needs each launch to be made alone.
        const RECORDER = 1 << 5;
    }
}

#[derive(Default)]
pub struct Listeners {
    /// All but OMPT, whose tool is the process's.
    kinds: AtomicU32,
    lines: Lines,
    profile: Profiling,
    checker: Checking,
    pub(crate) names: Names,
}

impl Listeners {
    #[inline]
    pub(crate) fn kinds(&self) -> Kinds {
        let tool = if ompt::has_tool() { Kinds::OMPT } else { Kinds::empty() };
        Kinds::from_bits_retain(self.kinds.load(Relaxed)) | tool
    }

    #[inline]
    pub fn is_anyone(&self) -> bool {
        !self.kinds().is_empty()
    }

    pub(crate) fn checker(&self) -> Option<&Checking> {
        self.kinds().contains(Kinds::CHECKER).then_some(&self.checker)
    }

    /// Whether a region may go unwatched, since only the profile listens.
    pub fn need_only_samples(&self) -> bool {
        self.kinds() == Kinds::PROFILE
    }

    /// Runs `launch` unless the profile wants to time this one.
    pub fn unless_sampled<T>(&self, likeness: Likeness, launch: impl FnOnce() -> T) -> Option<T> {
        let place = self.profile.skip(likeness)?;
        let (began, result) = (Instant::now(), launch());
        self.profile.add_waiting("untimed target", &place, began);
        Some(result)
    }

    /// For a wait between constructs.
    #[inline]
    pub fn waiting(&self, wait: impl FnOnce()) {
        let began = self.kinds().contains(Kinds::PROFILE).then(Instant::now);
        wait();
        began.inspect(|&began| self.profile.add_waiting("waiting", "waiting", began));
    }

    /// Gives those that listened before.
    fn set(&self, kinds: Kinds, listens: bool) -> Kinds {
        Kinds::from_bits_retain(match listens {
            true => self.kinds.fetch_or(kinds.bits(), Relaxed),
            false => self.kinds.fetch_and(!kinds.bits(), Relaxed),
        })
    }

    /// Subscribes whoever the settings name.
    pub fn start(&self, settings: &Settings) {
        self.set_info_bits(settings.info);
        settings
            .profile
            .as_deref()
            .inspect(|path| self.profile.start(path, settings.run.as_deref()));
        self.set(Kinds::PROFILE, settings.profile.is_some());
        self.set(Kinds::CHECKER, settings.check);
        self.set(Kinds::RECORDER, settings.record.is_some());
        self.set(Kinds::NVTX, settings.has_nvtx_tool);
    }

    pub fn set_info_bits(&self, bits: u32) {
        self.set(Kinds::LINES, self.lines.choose(bits));
    }

    /// Call it when a library comes or goes.
    pub fn forget_addresses(&self) {
        self.names.forget();
        if self.kinds().contains(Kinds::PROFILE) {
            self.profile.forget_regions();
        }
    }

    /// A child from `fork` has only a copy of what was gathered. This only stores to an atomic.
    pub fn leave_the_files_to_the_parent(&self) {
        self.set(Kinds::PROFILE | Kinds::CHECKER, false);
    }

    /// Not before a device starts: libomp asks for their number before it has started its tool.
    pub fn connect_the_tool(&self) {
        ompt::connect();
    }

    /// It has to come before libomp's destructor, which ends the tool, and which may run before Ferry's.
    pub fn end_devices_for_the_tool(&self) {
        ompt::finish();
    }

    pub fn report_what_is_still_mapped(&self) {
        if self.kinds().contains(Kinds::CHECKER) {
            self.checker.report_what_is_still_mapped();
        }
    }

    /// Says whether the checker found a certain error.
    pub fn finish(&self) -> bool {
        let kinds = self.set(Kinds::PROFILE | Kinds::CHECKER, false);
        ompt::finish();
        if kinds.contains(Kinds::PROFILE) {
            self.profile.finish();
        }
        kinds.contains(Kinds::CHECKER) && self.checker.finish()
    }

    /// A driver starts before it has a device that an event could belong to.
    pub fn starting_driver<T>(&self, plugin: &str, start: impl FnOnce() -> T) -> T {
        let (began, started) = (Instant::now(), start());
        log::debug!(target: "runtime", "starting the {plugin} plugin took {:?}", began.elapsed());
        self.profile.add_preparation("starting a driver", began);
        started
    }

    /// The notes to end a construct's error with.
    pub fn table_after_failure(&self, subject: Subject<'_>) -> Vec<String> {
        if self.lines.wants_table_on_failure() { info::table(subject.table) } else { Vec::new() }
    }

    /// # Safety
    /// The event is true: listeners use the memory that it names.
    pub(crate) unsafe fn tell(&self, scope: &Scope<'_>, event: &Event<'_>) {
        let kinds = self.kinds();
        if kinds.contains(Kinds::LINES) {
            self.lines.hear(scope, event);
        }
        if kinds.contains(Kinds::NVTX) {
            name_the_range_for_nsight(scope, event);
        }
        if kinds.contains(Kinds::OMPT) {
            ompt::hear(scope, event);
        }
        if kinds.contains(Kinds::CHECKER) {
            // SAFETY: the caller's contract.
            unsafe { self.checker.hear(scope, event) };
        }
        if kinds.contains(Kinds::PROFILE) {
            self.profile.hear(scope, event);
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
