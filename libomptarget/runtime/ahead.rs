//! Constructs that a thread submits and does not wait for.
//!
//! The compiler stage has the thread *catch up* before it runs any code that could tell.

use std::sync::Arc;

use ferry_contract::ahead::Reach;
use ferry_engine::{Backlog, Command, Geometry, Grid, HostAccess, Launch};
use ferry_mapping::{Argument, Clauses, Direction, Memory, Passage};
use ferry_plugin_api::{Fence, MemoryKind};
use ferry_process::exit;
use ferry_terms::error::{Error, Result};
use ferry_terms::source;
use rustc_hash::FxHashMap;

use crate::device::Device;
use crate::entries::ReadyKernel;
use crate::fault;
use crate::work::{self, Workspace};

const MOST_PLACES_SHOWN: usize = 8;

pub type Region<'a> = (&'a Arc<ReadyKernel>, &'a Geometry);

/// One thread's unfinished work on one stream.
pub struct Unfinished {
    pub device: &'static Device,
    pub backlog: Arc<Backlog>,
    /// They keep their images loaded, and so have to be dropped after the backlog.
    kernels: FxHashMap<usize, Arc<ReadyKernel>>,
}

pub struct Submitted {
    grid: Option<Grid>,
    /// The work uses what will not last, or the backlog is full.
    pub must_wait: bool,
}

impl Unfinished {
    pub fn open(device: &'static Device) -> Result<Self> {
        Ok(Self { device, backlog: device.engine.open_backlog()?, kernels: FxHashMap::default() })
    }

    /// Submits a region, or else an update. Gives `None`, and has changed nothing, for one that cannot
    /// pass through the table.
    ///
    /// # Safety
    /// The clauses name memory that the program has, and a region's kernel takes their arguments.
    #[inline]
    pub unsafe fn submit(
        &mut self,
        space: &mut Workspace,
        region: Option<Region<'_>>,
        passage: Passage,
        after: &[Fence],
    ) -> Result<Option<Submitted>> {
        let Self { device, backlog, kernels } = self;
        let Device { table, engine, .. } = *device;
        let grid =
            region.map(|(ready, geometry)| engine.grid(&ready.kernel, geometry)).transpose()?;
        backlog.with_stream(|stream| {
            let Workspace { clauses, plan, .. } = space;
            let mut has_room = true;
            let borrow = |memory: &Memory| has_room &= backlog.borrow(memory);
            let has_passed = match region {
                // SAFETY: the caller's contract.
                Some(_) => unsafe { table.pass_through(clauses, engine, passage, plan, borrow) },
                None => table.pass_update(clauses, plan, borrow),
            };
            if !has_passed {
                return Ok(None);
            }
            if passage == Passage::Plain && !plan.uploads.is_empty() {
                work::check_is_on_host(device, clauses)?;
            }
            engine.land_deferred()?;

            space.set_arguments();
            let Workspace { clauses, plan, arguments } = space;
            let launch = region.zip(grid).map(|((ready, geometry), grid)| {
                kernels.entry(Arc::as_ptr(ready).addr()).or_insert_with(|| {
                    ready.line.get_or_init(|| clauses.construct.line());
                    ready.clone()
                });
                let (kernel, may_be_held) = (&ready.kernel, passage == Passage::Plain);
                Command::Launch(Launch { kernel, geometry, grid, arguments, may_be_held })
            });
            let access = match passage {
                Passage::Plain => HostAccess::UntilWait,
                Passage::Task => HostAccess::InTurn,
            };
            // SAFETY: the backlog keeps the device's memory and the image. A task's host memory is the
            // program's until it ends, and for any other `must_wait` holds while it is in use.
            unsafe {
                if plan.has_transfers() {
                    stream.submit(
                        work::copies(plan, Direction::ToDevice, access).chain(launch),
                        after,
                    )?;
                    stream.submit(work::copies(plan, Direction::FromDevice, access), &[])?;
                } else {
                    stream.submit(launch, after)?;
                }
            }
            Ok(Some(Submitted { grid, must_wait: stream.uses_host() || !has_room }))
        })
    }

    /// Stops the program for a failure of this work, which no construct is left to report.
    #[cold]
    pub fn fail(&self, error: Error) -> ! {
        // A wait brings out what a kernel has printed as it failed.
        if error.is_device_fault() {
            let _ = self.backlog.wait();
        }
        let place = |ready: &Arc<ReadyKernel>| {
            ready
                .line
                .get()
                .cloned()
                .flatten()
                .unwrap_or_else(|| source::describe_kernel(&ready.kernel.name))
        };
        let mut places = Vec::from_iter(self.kernels.values().map(place));
        places.sort();
        let error = error.on_device(self.device.number());
        let error = match &places[..] {
            [] => error,
            _ if !error.is_device_fault() => error.at(&places[0]),
            [only] => (error.renamed("the kernel failed").at(only))
                .note("Run with FERRY_WAIT=on to have its arguments here."),
            _ => error
                .renamed("a kernel failed")
                .note(format!(
                    "It was that of one of {} regions that were not waited for:",
                    places.len()
                ))
                .notes(places.iter().take(MOST_PLACES_SHOWN).map(|place| format!("  {place}")))
                .note("Run with FERRY_WAIT=on to find which."),
        };
        self.device.program.stop(&error)
    }

    /// For a `nowait` task. If the program has exited without it, its device may have gone.
    pub fn fail_unless_left_behind(&self, outcome: Result<()>) {
        if let Some(error) = outcome.err().filter(|_| !exit::is_ending_on_another_thread()) {
            self.fail(error)
        }
    }
}

/// The plain regions that a thread has run ahead of.
#[derive(Default)]
pub struct Plain {
    /// Kept for the next ones.
    unfinished: Option<Unfinished>,
    is_ahead: bool,
    /// The grid of the only one so far, if `clauses` are its own and all that they name is mapped.
    only: Option<Grid>,
    clauses: Clauses,
}

impl Plain {
    #[inline]
    pub fn is_ahead(&self) -> bool {
        self.is_ahead
    }

    /// The device that the thread is ahead of.
    #[inline]
    pub fn awaited(&self) -> Option<&'static Device> {
        self.unfinished.as_ref().filter(|_| self.is_ahead).map(|it| it.device)
    }

    /// Says whether the region was taken. If not, it has to run in the ordinary way.
    ///
    /// # Safety
    /// As for [`Unfinished::submit`]. The thread catches up before it does anything that could tell.
    #[inline]
    pub unsafe fn run(
        &mut self,
        device: &'static Device,
        space: &mut Workspace,
        region: Region<'_>,
    ) -> Result<bool> {
        let Some(Reach::Arguments(pointers)) = region.0.reach else { return Ok(false) };
        if self.unfinished.as_ref().is_some_and(|it| !std::ptr::eq(it.device, device)) {
            self.catch_up();
            self.unfinished = None;
        }
        let unfinished = match &mut self.unfinished {
            Some(unfinished) => unfinished,
            none => none.insert(Unfinished::open(device)?),
        };
        // SAFETY: the caller's contract.
        let submitted = match unsafe { unfinished.submit(space, Some(region), Passage::Plain, &[]) }
        {
            Err(error) if error.is_device_fault() => unfinished.fail(error),
            other => other?,
        };
        let Some(Submitted { grid, must_wait }) = submitted else { return Ok(false) };
        let is_first = !std::mem::replace(&mut self.is_ahead, true);
        let must_wait = must_wait || reaches_host(device, space, pointers);
        self.only = grid.filter(|_| is_first && space.plan.uploads.is_empty());
        if self.only.is_some() {
            std::mem::swap(&mut self.clauses, &mut space.clauses);
        }
        if must_wait {
            self.catch_up();
        }
        Ok(true)
    }

    #[inline]
    pub fn catch_up(&mut self) {
        let Some(unfinished) = self.unfinished.as_ref().filter(|_| self.is_ahead) else { return };
        if let Err(error) = unfinished.backlog.wait() {
            self.fail(unfinished, error)
        }
        self.unfinished.iter_mut().for_each(|it| it.kernels.clear());
        (self.is_ahead, self.only) = (false, None);
    }

    #[cold]
    fn fail(&self, unfinished: &Unfinished, error: Error) -> ! {
        let Some((grid, ready)) = self.only.zip(unfinished.kernels.values().next()) else {
            unfinished.fail(error)
        };
        let device = unfinished.device;
        let error = fault::explain(error, device, &ready.kernel, &grid, &self.clauses);
        let error = error.notes(device.program.listeners.table_after_failure(device.subject()));
        let error = fault::place(error, self.clauses.construct, Some(&ready.kernel.name));
        device.program.stop(&error.on_device(device.number()))
    }
}

/// Whether any of the arguments in `pointers` leads to memory that the host can use too.
#[inline]
fn reaches_host(device: &Device, space: &Workspace, pointers: u64) -> bool {
    let arguments = space.clauses.arguments.iter().zip(&space.arguments);
    arguments.take(Reach::MOST_ARGUMENTS).enumerate().any(|(place, (argument, &value))| {
        let is_known = || match argument {
            Argument::Literal(..) => false,
            Argument::Mapped(index) => !space.plan.strangers.contains(index),
            Argument::Private(_) => true,
        };
        pointers >> place & 1 != 0
            && value != 0
            && !is_known()
            && device.driver().kind_at(value as usize) != Some(MemoryKind::Device)
    })
}
