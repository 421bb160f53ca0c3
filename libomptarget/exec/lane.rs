//! A queue, with the memory that one construct at a time needs beside it.

use std::cell::Cell;
use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Instant;

use ferry_plugin_api::{DeviceAddress, Launch, Place, Queue, Rect, RectSide, Target};

use super::Resources;
use super::grid::{Geometry, Grid, Kernel};
use super::reduction::Scratch;
use super::staging::{self, Staging};
use crate::address::size;
use crate::error::{Context, Error, Result};
use crate::libomp;
use crate::mapping::{Argument, Plan, RowsTransfer, Source, Transfer};
use crate::observe::Direction;
use crate::settings::settings;

/// Kernels on the host device may have large arrays of their own, as on the main thread.
const COMPANION_STACK_BYTES: usize = 64 << 20;

thread_local!(static THREAD_LIMIT: Cell<u32> = const { Cell::new(0) });

/// For a kernel that is running on this thread. flang's code leaves it to the runtime to apply.
pub fn thread_limit() -> Option<u32> {
    let of_clause = Some(THREAD_LIMIT.get()).filter(|&limit| limit > 0);
    of_clause.into_iter().chain(settings().thread_limit).min()
}

pub struct Lane {
    /// Counts from zero on each device.
    pub number: usize,
    resources: Arc<Resources>,
    pub queue: Box<dyn Queue>,
    staging: Option<Staging>,
    scratch: Scratch,
    arguments: Vec<u64>,
    /// Whether anything was queued since the last wait.
    is_busy: bool,
    /// When each mark was made, by the host's clock.
    marks: Vec<Instant>,
    companion: Option<rayon_core::ThreadPool>,
}

fn copy_failure<H>(transfer: &Transfer<H>, way: &str) -> String {
    let name = transfer.name.expression().unwrap_or_else(|| "data".into());
    format!("cannot copy {name} ({}) {way} memory", size(transfer.bytes))
}

/// For staging: puts transfers in order of address, and drops each that another covers and repeats.
fn put_in_order<H>(
    transfers: &mut Vec<Transfer<H>>,
    resources: &Resources,
    repeats: impl Fn(&Transfer<H>, &Transfer<H>) -> bool,
) {
    if !resources.info.capabilities.prefers_staged_copies {
        return;
    }
    transfers.sort_unstable_by_key(|transfer| (transfer.device, Reverse(transfer.bytes)));
    transfers.dedup_by(|next, kept| {
        next.device + next.bytes <= kept.device + kept.bytes && repeats(next, kept)
    });
}

impl Lane {
    pub(super) fn new(number: usize, resources: Arc<Resources>, queue: Box<dyn Queue>) -> Self {
        let stages = resources.info.capabilities.prefers_staged_copies;
        let buffer = stages.then(|| resources.pinned.take(staging::BUFFER_BYTES)).flatten();
        Self {
            number,
            resources,
            queue,
            staging: buffer.map(Staging::new),
            scratch: Scratch::default(),
            arguments: Vec::new(),
            is_busy: false,
            marks: Vec::new(),
            companion: None,
        }
    }

    /// After a failure, lets what was queued end before its memory goes.
    pub(super) fn abandon(&mut self) {
        let _ = self.queue.wait();
    }

    /// The staging buffer with room for this transfer, unless it should go directly.
    fn staging_for<H>(&mut self, transfer: &Transfer<H>) -> Result<Option<&mut Staging>> {
        let Some(staging) = &mut self.staging else { return Ok(None) };
        if transfer.bytes > staging::SMALL_BYTES {
            staging.skip();
            return Ok(None);
        }
        if !staging.has_room(transfer) {
            self.wait()?;
        }
        Ok(self.staging.as_mut())
    }

    fn send_staged(&mut self) -> Result<()> {
        let Some(staging) = &mut self.staging else { return Ok(()) };
        // SAFETY: a plan keeps its memory until it is cleared, after the last wait.
        unsafe { staging.send(&mut *self.queue) }.context(|| "cannot copy mapped data")
    }

    /// Queues the plan's uploads. They must stay in the plan until the next wait.
    pub fn upload(&mut self, plan: &mut Plan) -> Result<()> {
        if plan.uploads.is_empty() && plan.row_uploads.is_empty() {
            return Ok(());
        }
        put_in_order(&mut plan.uploads, &self.resources, |_, _| true);
        for transfer in &plan.uploads {
            self.upload_one(transfer)?;
        }
        self.send_staged()?;
        plan.row_uploads.iter().try_for_each(|rows| self.copy_rows(rows, Direction::ToDevice))
    }

    fn upload_one(&mut self, transfer: &Transfer<Source>) -> Result<()> {
        let (from, to, bytes) = (transfer.host.start().cast_mut(), transfer.device, transfer.bytes);
        // SAFETY: the program vouches for its list item, and the plan keeps the device's copy.
        let copied = unsafe {
            if let Some(staging) = self.staging_for(transfer)? {
                staging.add_upload(transfer);
                Ok(())
            } else if let Some(crew) = self.resources.bulk.crew_for(&self.resources, from, bytes) {
                crew.upload(to, from, bytes)
            } else {
                self.queue.copy(Place::Device(to), Place::Host(from), bytes)
            }
        };
        self.is_busy = true;
        copied.context(|| copy_failure(transfer, "to"))
    }

    /// Ends all that is queued, and the plan's downloads after it.
    pub fn download_and_wait(&mut self, plan: &mut Plan) -> Result<()> {
        self.download(plan)?;
        self.wait()?;
        plan.clear_transfers();
        Ok(())
    }

    /// Queues the plan's downloads. They have landed after the next wait.
    pub fn download(&mut self, plan: &mut Plan) -> Result<()> {
        // Two host arrays can be associated with one buffer.
        let shift = |it: &Transfer<usize>| it.device.0.wrapping_sub(it.host as u64);
        put_in_order(&mut plan.downloads, &self.resources, |a, b| shift(a) == shift(b));
        for transfer in &plan.downloads {
            self.download_one(transfer)?;
        }
        self.send_staged()?;
        plan.row_downloads.iter().try_for_each(|rows| self.copy_rows(rows, Direction::FromDevice))
    }

    fn download_one(&mut self, transfer: &Transfer<usize>) -> Result<()> {
        let (to, from, bytes) = (transfer.host as *mut u8, transfer.device, transfer.bytes);
        if let Some(staging) = self.staging_for(transfer)? {
            staging.add_download(transfer);
            self.is_busy = true;
            return Ok(());
        }
        if self.resources.info.capabilities.prefers_staged_copies {
            // A copy to pageable memory waits for the kernel anyway, and would be blamed for it.
            self.wait()?;
        }
        self.is_busy = true;
        // SAFETY: the program vouches for its list item, and the plan keeps the device's copy.
        let copied = unsafe {
            match self.resources.bulk.crew_for(&self.resources, to, bytes) {
                Some(crew) => crew.download(to, from, bytes),
                None => self.queue.copy(Place::Host(to), Place::Device(from), bytes),
            }
        };
        copied.context(|| copy_failure(transfer, "from"))
    }

    fn copy_rows(&mut self, rows: &RowsTransfer, direction: Direction) -> Result<()> {
        let side = |start| RectSide { start, row_pitch: rows.pitch, slice_rows: rows.rows };
        let (host, device) = (Place::Host(rows.host as *mut u8), Place::Device(rows.device));
        let (to, from) =
            if direction == Direction::ToDevice { (device, host) } else { (host, device) };
        let rect = Rect { row_bytes: rows.row_bytes, rows: rows.rows, slices: 1 };
        self.is_busy = true;
        // SAFETY: the rows lie in a mapped block.
        unsafe { self.queue.copy_rect(side(to), side(from), rect) }.context(|| {
            format!("cannot update {}", rows.name.expression().unwrap_or_else(|| "data".into()))
        })
    }

    pub fn wait(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.is_busy) {
            return Ok(());
        }
        self.send_staged()?;
        self.queue.wait().context(|| "queued work failed")?;
        if let Some(staging) = &mut self.staging {
            // SAFETY: the wait is over, and the program vouches for its list items.
            unsafe { staging.unpack() };
        }
        self.scratch.trim();
        Ok(())
    }

    /// Notes when the work that is queued so far ends, and gives the note's index.
    pub fn mark(&mut self) -> Result<usize> {
        self.marks.push(Instant::now());
        self.is_busy = true;
        self.queue.mark().context(|| "cannot time the work")?;
        Ok(self.marks.len() - 1)
    }

    /// Call it after a wait. The device tells the distances, and the host when the first mark was.
    pub fn take_marks(&mut self) -> Result<Vec<Instant>> {
        let on_host = std::mem::take(&mut self.marks);
        let distances = self.queue.take_marks().context(|| "cannot time the work")?;
        if distances.is_empty() {
            return Ok(on_host);
        }
        Ok(distances.into_iter().map(|distance| on_host[0] + distance).collect())
    }

    /// Those of the launch that was prepared last, after the runtime's own.
    pub fn arguments(&self) -> &[u64] {
        &self.arguments[1..]
    }

    /// Chooses the grid, and sets the arguments for [`Lane::launch`].
    #[inline]
    pub fn prepare(
        &mut self,
        kernel: &Kernel,
        geometry: &Geometry,
        arguments: &[Argument],
        plan: &Plan,
    ) -> Result<Grid> {
        let grid = kernel.grid(geometry, &self.resources)?;
        let environment = match kernel.reduction_bytes(grid.teams[0]) {
            0 => DeviceAddress(0),
            bytes => self.scratch.environment(bytes, &self.resources, &mut *self.queue)?,
        };
        self.arguments.clear();
        self.arguments.push(environment.0);
        self.arguments.extend(arguments.iter().map(|argument| match *argument {
            Argument::Literal(value, _) => value,
            Argument::Mapped(index) => plan.addresses[index],
            Argument::Private(index) => plan.private_addresses[index],
        }));
        Ok(grid)
    }

    #[inline]
    pub fn launch(&mut self, kernel: &Kernel, geometry: &Geometry, grid: &Grid) -> Result<()> {
        let launch = Launch {
            kernel: &kernel.handle,
            teams: grid.teams,
            threads: grid.threads,
            shared_bytes: grid.shared_bytes,
            arguments: &self.arguments,
        };
        self.is_busy = true;
        let queue = &mut *self.queue;
        let mut start = move || {
            THREAD_LIMIT.set(geometry.threads[0]);
            // SAFETY: the compiler made the arguments for this kernel, and the grid is within limits.
            unsafe { queue.launch(&launch) }
        };
        // To libomp, a kernel called inside a parallel region or a task's helper thread would be
        // nested in it. A thread that it has not met starts afresh, as a device's initial thread.
        let started = if self.resources.info.target == Target::Cpu && libomp::omp_get_level() > 0 {
            companion(&mut self.companion)?.install(start)
        } else {
            start()
        };
        started.context(|| "the kernel failed")
    }
}

fn companion(slot: &mut Option<rayon_core::ThreadPool>) -> Result<&rayon_core::ThreadPool> {
    if let Some(companion) = slot {
        return Ok(companion);
    }
    crate::runtime::fork::note_lasting_thread();
    let asked = settings().stack_bytes.unwrap_or(0).max(libomp::kmp_get_stacksize_s());
    let stack_bytes = COMPANION_STACK_BYTES.max(asked);
    let builder = rayon_core::ThreadPoolBuilder::new().num_threads(1).stack_size(stack_bytes);
    let built = builder.thread_name(|_| "ferry-kernel".into()).build();
    Ok(slot.insert(built.map_err(|cause| {
        Error::new("cannot start a thread for the kernel").note(cause.to_string())
    })?))
}
