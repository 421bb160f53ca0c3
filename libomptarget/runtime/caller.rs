//! One host thread's dealings with the runtime: which way each of its constructs goes.

use ferry_mapping::{Clauses, Modifiers};
use ferry_observe::{Likeness, ScopeKind, Watch};
use ferry_plugin_api::MemoryKind;
use ferry_process::exit;
use ferry_process::libomp::Dependence;
use ferry_terms::address::HostRange;
use ferry_terms::error::Result;

use crate::ahead::{Plain, Region};
use crate::chains::Chains;
use crate::construct::Construct;
use crate::deferred_tasks::DeferredTasks;
use crate::device::Device;
use crate::slot::Started;
use crate::work::{Action, Workspace};

/// When a construct has to have ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    OnReturn,
    /// The same, in a task that libomp waits for, which an exit therefore must not hold up.
    WithTask,
    /// By the time that the thread calls [`Caller::catch_up`].
    ByCatchingUp,
}

#[derive(Default)]
pub struct Caller {
    pub space: Workspace,
    plain: Plain,
    chains: Chains,
    deferred: DeferredTasks,
}

#[inline]
fn may_run_ahead_on(device: &Device) -> bool {
    !device.is_the_host() && !device.program.settings().waits_for_each
}

/// A construct whose kernel, if it has one, has been found.
#[derive(Clone, Copy)]
struct Job<'a> {
    device: &'static Device,
    action: &'a Action,
    region: Option<Region<'a>>,
    ending: Ending,
}

impl Caller {
    /// Runs the construct whose clauses are in the workspace.
    ///
    /// # Safety
    /// They are the compiler's for that construct, and name memory that the program has.
    #[inline]
    pub unsafe fn perform(
        &mut self,
        started: Started,
        action: &Action,
        ending: Ending,
    ) -> Result<()> {
        // SAFETY: the caller's contract.
        let mut perform = || unsafe { self.perform_now(started, action, ending) };
        if ending == Ending::WithTask { perform() } else { exit::as_construct(perform) }
    }

    /// # Safety
    /// As for [`Caller::perform`].
    #[inline]
    unsafe fn perform_now(
        &mut self,
        started: Started,
        action: &Action,
        ending: Ending,
    ) -> Result<()> {
        let Started { device, entries } = started;
        let ready = match *action {
            Action::Region { host_address, convention, ref geometry } => {
                Some((entries.kernel(device, host_address, convention)?, geometry))
            }
            _ => None,
        };
        let region = ready.as_ref().map(|(ready, geometry)| (ready, *geometry));
        let job = Job { device, action, region, ending };
        // SAFETY: the caller's contract.
        unsafe {
            match device.program.listeners.is_anyone() {
                true => self.perform_watched(job),
                false => self.perform_with(job, None),
            }
        }
    }

    /// # Safety
    /// As for [`Caller::perform`].
    #[cold]
    unsafe fn perform_watched(&mut self, job: Job<'_>) -> Result<()> {
        let (device, program) = (job.device, job.device.program);
        let (kind, likeness) = match *job.action {
            Action::EnterData => (ScopeKind::Enter, None),
            Action::ExitData => (ScopeKind::Exit, None),
            Action::Update => (ScopeKind::Update, None),
            Action::Region { host_address, geometry, .. } => {
                let is_sampled = program.listeners.need_only_samples() && may_run_ahead_on(device);
                let likeness = is_sampled.then(|| {
                    let bytes = device.table.lock().bytes_to_move(&self.space.clauses);
                    Likeness::new(device.number(), host_address, geometry.trip_count, bytes)
                });
                (ScopeKind::Kernel(host_address), likeness)
            }
        };
        // SAFETY: the caller's contract.
        let unwatched = || unsafe { self.perform_with(job, None) };
        if let Some(done) = likeness.and_then(|it| program.listeners.unless_sampled(it, unwatched))
        {
            return done;
        }
        self.catch_up();
        let name = |address| Some(program.libraries.find_kernel(address)?.1);
        let (source, nowait) = (self.space.clauses.construct, job.ending == Ending::WithTask);
        let mut watch =
            Watch::of_construct(&program.listeners, device.subject(), kind, source, nowait, name);
        watch.stand_for(likeness);
        // SAFETY: the caller's contract.
        unsafe { self.perform_with(job, Some(watch)) }
    }

    /// # Safety
    /// As for [`Caller::perform`].
    #[inline]
    unsafe fn perform_with(&mut self, job: Job<'_>, watch: Option<Box<Watch<'_>>>) -> Result<()> {
        let (Job { device, action, region, ending }, Self { space, plain, .. }) = (job, self);
        if let Some(region) = region
            && ending == Ending::ByCatchingUp
            && watch.is_none()
            && may_run_ahead_on(device)
            && !space.clauses.unified_memory
            // SAFETY: the caller's contract.
            && unsafe { plain.run(device, space, region) }?
        {
            return Ok(());
        }
        if device.needs_help_to_unify() {
            device.prefetch(action, &space.clauses)?;
        }
        // SAFETY: the caller's contract.
        unsafe { Construct::new(device, space, plain, watch) }.perform(|it| {
            match (region, action) {
                (Some((ready, geometry)), _) => ready.attend(|| it.run(&ready.kernel, geometry)),
                (_, Action::EnterData) => it.enter_data(),
                (_, Action::ExitData) => it.exit_data(),
                _ => it.update(),
            }
        })
    }

    /// Lets other constructs go on after one has failed, though its copies may not have landed.
    pub fn abandon(&mut self, device: &Device) {
        device.table.settle(&mut self.space.plan);
    }

    /// Whether a `nowait` construct has no unfinished predecessor but those on this thread's chains.
    pub fn may_chain(&mut self, dependences: &[Dependence]) -> bool {
        let uncovered = dependences.iter().filter(|it| !self.chains.covers(it));
        let uncovered = uncovered.map(|it| Dependence::new(it.address, it.writes()));
        !dependences.iter().any(Dependence::is_on_all_memory)
            && self.deferred.are_met(&mut Vec::from_iter(uncovered))
    }

    /// Submits a `nowait` construct at once, if it can be. Says whether it was.
    ///
    /// # Safety
    /// As for [`Caller::perform`], and [`Caller::may_chain`] has said yes.
    pub unsafe fn chain(
        &mut self,
        started: Started,
        action: &Action,
        dependences: &[Dependence],
    ) -> Result<bool> {
        let (Started { device, entries }, clauses) = (started, &self.space.clauses);
        let is_update = matches!(action, Action::Update);
        // A listener hears of each operation where it was asked for.
        let is_watched = device.program.listeners.is_anyone();
        if is_watched
            || !may_run_ahead_on(device)
            || !copies_only_pinned(device, clauses, is_update)
        {
            return Ok(false);
        }
        let ready = match action {
            Action::EnterData | Action::ExitData => return Ok(false),
            Action::Update => None,
            Action::Region { host_address, convention, geometry } => {
                Some((entries.kernel(device, *host_address, convention)?, geometry))
            }
        };
        // The ordinary way brings unified memory within a GPU's reach.
        if device.needs_help_to_unify() || ready.as_ref().is_some_and(|it| it.0.reach.is_none()) {
            return Ok(false);
        }
        self.plain.catch_up();
        let region = ready.as_ref().map(|(ready, geometry)| (ready, *geometry));
        // SAFETY: the caller's contract.
        exit::as_construct(|| unsafe {
            self.chains.run(device, &mut self.space, region, dependences)
        })
    }

    /// Leaves a `nowait` construct to libomp, behind all that this thread has submitted.
    pub fn defer(&mut self, dependences: Vec<Dependence>, work: impl FnOnce() + Send + 'static) {
        self.catch_up();
        self.hand_over_tasks();
        self.deferred.add(dependences, work);
    }

    #[inline]
    pub fn is_ahead(&self) -> bool {
        self.plain.is_ahead() || self.chains.is_ahead()
    }

    /// Waits for the plain regions.
    pub fn catch_up(&mut self) {
        if let Some(device) = self.plain.awaited() {
            device.program.listeners.waiting(|| self.plain.catch_up());
        }
    }

    /// Makes the unfinished `nowait` constructs children of the current task, as libomp sees it.
    pub fn hand_over_tasks(&mut self) {
        if self.chains.is_ahead() {
            self.chains.hand_over(|dependences, work| self.deferred.add(dependences, work));
        }
    }

    pub fn wait_for_tasks(&mut self) {
        self.chains.wait();
    }
}

/// Any other copy is made by the host, which would have to wait for the construct's turn.
fn copies_only_pinned(device: &Device, clauses: &Clauses, is_update: bool) -> bool {
    let is_pinned = |range: HostRange| {
        let is_pinned_at = |address| device.driver().kind_at(address) == Some(MemoryKind::Pinned);
        range.is_empty() || is_pinned_at(range.start) && is_pinned_at(range.end - 1)
    };
    let mut copied = clauses.items.iter().filter(|item| is_update || item.has(Modifiers::ALWAYS));
    clauses.strided.is_empty() && copied.all(|item| is_pinned(item.range))
}
