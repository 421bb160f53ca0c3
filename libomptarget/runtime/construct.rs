//! A construct that waits for its work: plan under the table's lock, submit without it, then settle.

use ferry_engine::{Command, Geometry, Grid, HostAccess, Kernel, Launch, Stream};
use ferry_mapping::{Allocator, Direction, Leaving, Sharing};
use ferry_observe::{Event, Watch};
use ferry_terms::error::Result;
use ferry_terms::source::Text;

use crate::ahead::Plain;
use crate::device::Device;
use crate::work::{self, Workspace};
use crate::{fault, record};

pub struct Construct<'a> {
    device: &'a Device,
    space: &'a mut Workspace,
    plain: &'a mut Plain,
    queueing: Queueing<'a>,
}

/// The way from a construct's commands to a stream.
struct Queueing<'a> {
    device: &'a Device,
    construct: Text,
    /// There only if somebody listens.
    watch: Option<Box<Watch<'a>>>,
}

impl Queueing<'_> {
    /// # Safety
    /// As for [`Stream::submit`].
    #[inline]
    unsafe fn submit<'c>(
        &mut self,
        stream: &mut Stream,
        commands: impl IntoIterator<Item = Command<'c>>,
    ) -> Result<()> {
        let Self { device, construct, .. } = *self;
        // SAFETY: the caller's contract.
        let submit = |stream: &mut Stream, command: Command<'_>| unsafe {
            match command {
                Command::Launch(launch) if device.is_the_host() => {
                    let call = || stream.submit([Command::Launch(launch)], &[]);
                    let region = (launch, construct, device.number());
                    device.host_kernels.run(device.program.settings(), region, call)
                }
                command => stream.submit([command], &[]),
            }
        };
        commands.into_iter().try_for_each(|command| match &mut self.watch {
            // SAFETY: the caller's contract.
            Some(watch) => unsafe { watch.submit(stream, command, &submit) },
            None => submit(stream, command),
        })
    }

    #[inline]
    fn wait(&mut self, stream: &mut Stream) -> Result<()> {
        match &mut self.watch {
            Some(watch) => watch.wait(stream),
            None => stream.wait(),
        }
    }
}

impl<'a> Construct<'a> {
    /// # Safety
    /// The clauses are those of a construct that the program is in, and name memory that it has. A
    /// kernel that is given to [`Construct::run`] takes their arguments.
    #[inline]
    pub unsafe fn new(
        device: &'a Device,
        space: &'a mut Workspace,
        plain: &'a mut Plain,
        watch: Option<Box<Watch<'a>>>,
    ) -> Self {
        let queueing = Queueing { device, construct: space.clauses.construct, watch };
        Self { device, space, plain, queueing }
    }

    #[inline]
    pub fn perform(mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.queueing.watch.is_none() {
            return work(&mut self);
        }
        self.space.plan.changes = Some(Vec::new());
        self.tell(Event::Began(Some(&self.space.clauses)));
        work(&mut self).map(|()| self.tell(Event::Ended))
    }

    /// Leaves the device's address for each of the clauses' lookups in the plan.
    pub fn enter_data(&mut self) -> Result<()> {
        let Device { table, engine, .. } = self.device;
        if self.plain.is_ahead() && !table.lock().has_all(&self.space.clauses) {
            self.plain.catch_up();
        }
        // A watcher is told of each copy as it happens.
        let is_unseen = self.enter(Sharing::Apart)? && self.queueing.watch.is_none();
        let plan = &mut self.space.plan;
        let is_unseen = is_unseen && plan.row_uploads.is_empty();
        if !is_unseen || !plan.has_transfers() || !engine.is_worth_deferring(plan) {
            return self.finish();
        }
        // SAFETY: see `new`. Whatever unmaps a block lands the deferred uploads first.
        unsafe { engine.defer_uploads(plan) }?;
        // Another thread may have given an address out meanwhile, and found nothing to land.
        if table.lock().touches_exposed(plan) {
            engine.land_deferred()?;
        }
        self.settle();
        Ok(())
    }

    pub fn exit_data(&mut self) -> Result<()> {
        let Workspace { clauses, plan, .. } = self.space;
        self.device.table.plan(|table| table.exit(clauses, Leaving::Data, plan))?;
        self.tell(Event::Planned(&self.space.clauses));
        self.tell_changes();
        self.finish()
    }

    pub fn update(&mut self) -> Result<()> {
        let Workspace { clauses, plan, .. } = self.space;
        self.device.table.plan(|table| table.update(clauses, plan))?;
        self.tell_changes();
        self.finish()
    }

    /// Returns when the kernel has finished and its data is back.
    pub fn run(&mut self, kernel: &Kernel, geometry: &Geometry) -> Result<()> {
        let engine = &self.device.engine;
        self.plain.catch_up();
        self.enter(Sharing::Together)?;
        if self.device.needs_help_to_unify() {
            self.device.check_is_reachable(&self.space.clauses, &self.space.plan)?;
        }
        engine.land_deferred()?;
        engine.with_stream(|stream| self.run_on(stream, kernel, geometry))?;
        self.settle();
        Ok(())
    }

    /// Says whether nothing outside the runtime can know where the plan's copies go.
    #[inline]
    fn enter(&mut self, sharing: Sharing) -> Result<bool> {
        let (device, Workspace { clauses, plan, .. }) = (self.device, &mut *self.space);
        let guarding = self.queueing.watch.as_ref().and_then(|watch| watch.allocator());
        let allocator: &dyn Allocator = guarding.as_ref().map_or(&device.engine, |it| it);
        // SAFETY: see `new`.
        let mut table = unsafe { device.table.enter(clauses, allocator, sharing, plan) }?;
        let is_region = sharing == Sharing::Together;
        let is_unseen = !is_region && clauses.lookups.is_empty() && !table.touches_exposed(plan);
        if !is_region && !clauses.lookups.is_empty() {
            table.escape();
        } else if !is_unseen {
            table.expose();
        }
        // To fetch the results behind the kernel saves a wait, unless another thread uses the table.
        if is_region && !device.is_the_host() && self.queueing.watch.is_none() {
            table.foresee_exit(clauses, plan);
        }
        drop(table);
        if plan.has_claims() && !device.is_the_host() {
            work::check_is_on_host(device, clauses)?;
        }
        self.tell(Event::Planned(&self.space.clauses));
        self.tell_changes();
        Ok(is_unseen)
    }

    #[inline]
    fn settle(&mut self) {
        self.device.table.settle(&mut self.space.plan);
        self.tell_changes();
    }

    #[inline]
    fn tell(&self, event: Event<'_>) {
        // SAFETY: see `new`.
        self.queueing.watch.as_ref().inspect(|watch| unsafe { watch.tell(&event) });
    }

    #[inline]
    fn tell_changes(&mut self) {
        // SAFETY: `enter` plans with the watch's allocator.
        self.queueing.watch.as_ref().inspect(|it| unsafe { it.tell_changes(&mut self.space.plan) });
    }

    fn tell_privates(&self, are_new: bool) {
        let Workspace { clauses, plan, .. } = &*self.space;
        self.queueing.watch.as_ref().inspect(|watch| watch.tell_privates(clauses, plan, are_new));
    }

    /// Runs a data construct's copies to their end.
    fn finish(&mut self) -> Result<()> {
        let (engine, plan) = (&self.device.engine, &self.space.plan);
        let has_transfers = plan.has_transfers();
        if has_transfers || plan.has_claims() {
            self.plain.catch_up();
        }
        engine.land_deferred()?;
        if has_transfers {
            engine.with_stream(|stream| {
                self.copy(stream, Direction::ToDevice)?;
                self.copy_back(stream)
            })?;
        }
        self.settle();
        Ok(())
    }

    #[inline]
    fn copy(&mut self, stream: &mut Stream, direction: Direction) -> Result<()> {
        let copies = work::copies(&mut self.space.plan, direction, HostAccess::UntilWait);
        // SAFETY: see `new`. The plan keeps the device's memory, and outlives the stream's use.
        unsafe { self.queueing.submit(stream, copies) }
    }

    #[inline]
    fn copy_back(&mut self, stream: &mut Stream) -> Result<()> {
        let plan = &self.space.plan;
        if plan.has_claims() && plan.has_downloads() && !self.device.is_the_host() {
            self.device.engine.wait_for_borrowers(plan.memory())?;
        }
        self.copy(stream, Direction::FromDevice)?;
        self.queueing.wait(stream)
    }

    /// Queues the uploads, the kernel and the prefetch with as little as can be between them, since a
    /// GPU that runs dry takes microseconds to start again.
    #[inline]
    fn submit_region(
        &mut self,
        stream: &mut Stream,
        kernel: &Kernel,
        geometry: &Geometry,
        grid: Grid,
    ) -> Result<()> {
        // Nobody is to wait for this region's kernel, only for its uploads.
        let plan = &self.space.plan;
        let needs_fence =
            plan.has_claims() && !plan.uploads.is_empty() && !self.device.is_the_host();
        self.copy(stream, Direction::ToDevice)?;
        let mut arrival = needs_fence.then(|| stream.signal()).transpose()?;
        if arrival.is_none() {
            self.settle();
        }
        let Workspace { plan, arguments, .. } = &mut *self.space;
        // A watch may wait for the kernel.
        if let Some(fence) = arrival.take_if(|_| self.queueing.watch.is_some()) {
            self.device.table.settle_at(fence, plan);
        }
        let launch =
            Command::Launch(Launch { kernel, geometry, grid, arguments, may_be_held: false });
        let prefetch =
            (!plan.downloads.is_empty()).then_some(Command::Prefetch(&mut plan.downloads));
        // SAFETY: as in `copy`.
        unsafe { self.queueing.submit(stream, [launch].into_iter().chain(prefetch)) }?;
        arrival.into_iter().for_each(|fence| self.device.table.settle_at(fence, plan));
        Ok(())
    }

    #[cold]
    fn run_recorded(
        &mut self,
        stream: &mut Stream,
        kernel: &Kernel,
        geometry: &Geometry,
        grid: Grid,
    ) -> Result<()> {
        self.copy(stream, Direction::ToDevice)?;
        self.queueing.wait(stream)?;
        self.settle();
        let launch =
            Launch { kernel, geometry, grid, arguments: &self.space.arguments, may_be_held: false };
        let place = self.queueing.watch.as_ref().map_or("", |it| it.place());
        let take = record::begin(self.device, place, &launch, self.space);
        let mut run = || {
            // SAFETY: as in `copy`.
            unsafe { self.queueing.submit(stream, [Command::Launch(launch)]) }?;
            self.queueing.wait(stream)
        };
        match take {
            Some(take) => take.around(run),
            None => run(),
        }
    }

    fn run_on(&mut self, stream: &mut Stream, kernel: &Kernel, geometry: &Geometry) -> Result<()> {
        let (device, grid) = (self.device, self.device.engine.grid(kernel, geometry)?);
        self.tell_privates(true);
        self.space.set_arguments();
        let finished =
            match self.queueing.watch.is_some() && device.program.settings().record.is_some() {
                true => self.run_recorded(stream, kernel, geometry, grid),
                false => self
                    .submit_region(stream, kernel, geometry, grid)
                    .and_then(|()| self.queueing.wait(stream)),
            };
        let Workspace { clauses, plan, .. } = &mut *self.space;
        finished.map_err(|error| fault::explain(error, device, kernel, &grid, clauses))?;

        plan.clear_transfers();
        if plan.has_references() {
            let is_fetched = device.table.leave(clauses, stream.has_prefetched(), plan)?;
            stream.deliver(is_fetched);
            self.tell_changes();
            self.copy_back(stream)?;
        }
        self.tell_privates(false);
        Ok(())
    }
}
