//! A queue, with the memory that its commands need beside it.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Instant;

use ferry_mapping::{Direction, RowsTransfer, Source, Transfer};
use ferry_plugin_api::{DeviceAddress, Fence, Place, Queue, Rect, RectSide};
use ferry_terms::address::{HostRange, size};
use ferry_terms::error::{Context, Result};

use crate::arguments::Arguments;
use crate::bulk::{Bulk, Crew};
use crate::command::{Command, HostAccess, Launch};
use crate::reduction::Scratch;
use crate::resources::Resources;
use crate::staging::{self, Staging};

pub struct Stream {
    /// Counts from zero on each device.
    pub number: usize,
    resources: Arc<Resources>,
    queue: Box<dyn Queue>,
    /// Pinned when it is first needed.
    staging: Option<Staging>,
    scratch: Scratch,
    arguments: Arguments,
    /// Whether anything was queued since the last wait.
    is_busy: bool,
    /// Whether any of that may still use the host's side of an [`HostAccess::UntilWait`] transfer.
    uses_host: bool,
    has_prefetched: bool,
    has_failed: bool,
    /// When each mark was made, by the host's clock.
    marks: Vec<Instant>,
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
    if !resources.gathers_copies() {
        return;
    }
    transfers.sort_unstable_by_key(|transfer| (transfer.device, Reverse(transfer.bytes)));
    transfers.dedup_by(|next, kept| {
        next.device + next.bytes <= kept.device + kept.bytes && repeats(next, kept)
    });
}

impl Stream {
    pub(crate) fn new(number: usize, resources: Arc<Resources>, queue: Box<dyn Queue>) -> Self {
        Self {
            number,
            resources,
            queue,
            staging: None,
            scratch: Scratch::default(),
            arguments: Arguments::default(),
            is_busy: false,
            uses_host: false,
            has_prefetched: false,
            has_failed: false,
            marks: Vec::new(),
        }
    }

    /// Queues the commands in order, behind the stream's earlier work and the fences.
    ///
    /// # Safety
    /// Each address and each list of transfers is valid until the commands have run, and each launch
    /// has the arguments that its kernel takes.
    #[inline]
    pub unsafe fn submit<'a>(
        &mut self,
        commands: impl IntoIterator<Item = Command<'a>>,
        after: &[Fence],
    ) -> Result<()> {
        let submit = || {
            for fence in after {
                self.is_busy = true;
                self.queue.wait_for(fence).context(|| "cannot order one stream after another")?;
            }
            // SAFETY: the caller's contract.
            commands.into_iter().try_for_each(|command| unsafe { self.queue_one(command) })
        };
        submit().inspect_err(|_| self.has_failed = true)
    }

    pub(crate) fn migrate(&mut self, range: HostRange, direction: Direction) -> Result<()> {
        let (start, to_device) =
            (DeviceAddress(range.start as u64), direction == Direction::ToDevice);
        log::debug!("prefetching {range} to the {}", if to_device { "device" } else { "host" });
        self.busy()
            .migrate(start, range.len(), to_device)
            .context(|| format!("cannot prefetch {range}"))
    }

    /// A fence behind all that has been submitted. Downloads that may take until the next wait are
    /// not among that.
    pub fn signal(&mut self) -> Result<Fence> {
        self.queue.signal().context(|| "cannot mark a point in a stream")
    }

    pub fn is_idle(&mut self) -> Result<bool> {
        Ok(!self.is_busy || self.queue.is_idle().context(|| "queued work failed")?)
    }

    /// Whether the host's side of a transfer has to stay as it is until the next wait.
    pub fn uses_host(&self) -> bool {
        self.uses_host
    }

    #[inline]
    pub fn wait(&mut self) -> Result<()> {
        if !std::mem::take(&mut self.is_busy) {
            return Ok(());
        }
        let sent = self.send_staged();
        let waited = sent.and_then(|()| self.queue.wait().context(|| "queued work failed"));
        waited.inspect_err(|_| self.has_failed = true)?;
        self.uses_host = false;
        if let Some(staging) = self.staging.as_mut().filter(|_| !self.has_prefetched) {
            // SAFETY: the wait is over, and `submit`'s caller vouched for the host's sides.
            unsafe { staging.unpack() };
        }
        self.scratch.trim();
        Ok(())
    }

    /// Whether a [`Command::Prefetch`] has found room.
    pub fn has_prefetched(&self) -> bool {
        self.has_prefetched
    }

    /// Call it after the wait for a [`Command::Prefetch`]. The host gets the bytes if they are wanted.
    pub fn deliver(&mut self, is_wanted: bool) {
        match self.staging.as_mut().filter(|_| std::mem::take(&mut self.has_prefetched)) {
            // SAFETY: `submit`'s caller vouched for the host's sides.
            Some(staging) if is_wanted => unsafe { staging.unpack() },
            Some(staging) => staging.discard(),
            None => {}
        }
    }

    /// Lets the work end, and says whether the stream can be used again.
    #[inline]
    pub(crate) fn retire(&mut self) -> bool {
        if self.has_failed || self.has_prefetched || self.wait().is_err() {
            let _ = self.queue.wait();
            return false;
        }
        self.marks.clear();
        true
    }

    /// Notes when the work that is queued so far ends, and gives the note's index.
    pub fn mark(&mut self) -> Result<usize> {
        self.marks.push(Instant::now());
        self.is_busy = true;
        self.queue.mark().context(|| "cannot time the work")?;
        Ok(self.marks.len() - 1)
    }

    /// The same, but the time that the host takes to queue the launch does not count as the kernel's.
    pub fn mark_before_launch(&mut self) -> Result<usize> {
        self.busy().pause().context(|| "cannot time the work")?;
        self.mark()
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

    /// # Safety
    /// As for [`Stream::submit`].
    #[inline]
    unsafe fn queue_one(&mut self, command: Command<'_>) -> Result<()> {
        let failure = |verb: &str, bytes| format!("cannot {verb} {}", size(bytes));
        // SAFETY: the caller's contract.
        unsafe {
            match command {
                Command::Upload(transfers, access) => self.upload(transfers, access),
                Command::Download(transfers, access) => self.download(transfers, access),
                Command::Prefetch(transfers) => self.prefetch(transfers),
                Command::Rows(direction, all) => {
                    all.iter().try_for_each(|rows| self.copy_rows(rows, direction))
                }
                Command::Launch(launch) => self.launch(launch),
                Command::Copy { to, from, bytes } => {
                    self.busy().copy(to, from, bytes).context(|| failure("copy", bytes))
                }
                Command::CopyRect { to, from, rect } => (self.busy().copy_rect(to, from, rect))
                    .context(|| failure("copy", rect.row_bytes * rect.rows * rect.slices)),
                Command::Fill { start, value, bytes } => {
                    self.busy().fill(start, value, bytes).context(|| failure("fill", bytes))
                }
            }
        }
    }

    fn busy(&mut self) -> &mut dyn Queue {
        self.is_busy = true;
        &mut *self.queue
    }

    fn staging(&mut self) -> Option<&mut Staging> {
        if self.staging.is_none() && self.resources.gathers_copies() {
            self.staging = self.resources.pinned.take(staging::BUFFER_BYTES).map(Staging::new);
        }
        self.staging.as_mut()
    }

    /// The staging buffer with room for this transfer, unless it should go directly.
    fn staging_for<H>(
        &mut self,
        transfer: &Transfer<H>,
        is_direct: bool,
    ) -> Result<Option<&mut Staging>> {
        if is_direct || transfer.bytes > staging::SMALL_BYTES {
            self.staging.iter_mut().for_each(Staging::skip);
            return Ok(None);
        }
        if self.staging().is_some_and(|it| !it.has_room(std::slice::from_ref(transfer))) {
            self.wait()?;
        }
        self.is_busy = true;
        Ok(self.staging.as_mut())
    }

    fn send_staged(&mut self) -> Result<()> {
        let Some(staging) = &mut self.staging else { return Ok(()) };
        // SAFETY: `submit`'s caller vouched for the device's sides.
        unsafe { staging.send(&mut *self.queue) }.context(|| "cannot copy mapped data")
    }

    /// # Safety
    /// As for [`Stream::submit`].
    unsafe fn upload(
        &mut self,
        transfers: &mut Vec<Transfer<Source>>,
        access: HostAccess,
    ) -> Result<()> {
        // The host writes the pinned buffers before any call that would fail.
        self.resources.driver.check().context(|| "cannot copy mapped data")?;
        put_in_order(transfers, &self.resources, |_, _| true);
        for transfer in &*transfers {
            let (from, to, bytes) =
                (transfer.host.start().cast_mut(), transfer.device, transfer.bytes);
            let is_in_turn =
                access == HostAccess::InTurn && matches!(transfer.host, Source::Host(_));
            // SAFETY: the caller's contract.
            let copied = unsafe {
                if let Some(staging) = self.staging_for(transfer, is_in_turn)? {
                    staging.add_upload(transfer);
                    Ok(())
                } else if let Some(crew) = self.crew_for(from, bytes) {
                    crew.upload(to, from, bytes)
                } else {
                    self.uses_host |= !is_in_turn;
                    self.busy().copy(Place::Device(to), Place::Host(from), bytes)
                }
            };
            copied.context(|| copy_failure(transfer, "to"))?;
        }
        self.send_staged()
    }

    fn crew_for(&self, host: *const u8, bytes: usize) -> Option<Crew<'_>> {
        self.resources.gathers_copies().then(|| self.resources.bulk.crew_for(host, bytes))?
    }

    fn put_downloads_in_order(&self, transfers: &mut Vec<Transfer<usize>>) {
        // Two host arrays can be associated with one buffer.
        let shift = |it: &Transfer<usize>| it.device.0.wrapping_sub(it.host as u64);
        put_in_order(transfers, &self.resources, |a, b| shift(a) == shift(b));
    }

    /// # Safety
    /// As for [`Stream::submit`].
    unsafe fn download(
        &mut self,
        transfers: &mut Vec<Transfer<usize>>,
        access: HostAccess,
    ) -> Result<()> {
        self.put_downloads_in_order(transfers);
        let is_in_turn = access == HostAccess::InTurn;
        for transfer in &*transfers {
            let (to, from, bytes) = (transfer.host as *mut u8, transfer.device, transfer.bytes);
            if let Some(staging) = self.staging_for(transfer, is_in_turn)? {
                staging.add_download(transfer);
            } else {
                // A crew has queues of its own, which nothing orders after this one.
                if !is_in_turn && Bulk::may_take(bytes) {
                    self.wait()?;
                }
                // SAFETY: the caller's contract.
                let copied = unsafe {
                    let shared =
                        self.crew_for(to, bytes).map(|crew| crew.download(to, from, bytes));
                    shared.unwrap_or_else(|| {
                        self.busy().copy(Place::Host(to), Place::Device(from), bytes)
                    })
                };
                copied.context(|| copy_failure(transfer, "from"))?;
            }
            self.uses_host |= !is_in_turn;
        }
        self.send_staged()
    }

    /// # Safety
    /// As for [`Stream::submit`].
    unsafe fn prefetch(&mut self, transfers: &mut Vec<Transfer<usize>>) -> Result<()> {
        let are_small = transfers.iter().all(|transfer| transfer.bytes <= staging::SMALL_BYTES);
        if transfers.is_empty()
            || !are_small
            || !self.staging().is_some_and(|it| it.has_room(transfers))
        {
            return Ok(());
        }
        self.has_prefetched = true;
        // SAFETY: the caller's contract.
        unsafe { self.download(transfers, HostAccess::UntilWait) }
    }

    /// # Safety
    /// As for [`Stream::submit`].
    unsafe fn copy_rows(&mut self, rows: &RowsTransfer, direction: Direction) -> Result<()> {
        let side = |start| RectSide { start, row_pitch: rows.pitch, slice_rows: rows.rows };
        let (host, device) = (Place::Host(rows.host as *mut u8), Place::Device(rows.device));
        let (to, from) =
            if direction == Direction::ToDevice { (device, host) } else { (host, device) };
        let rect = Rect { row_bytes: rows.row_bytes, rows: rows.rows, slices: 1 };
        self.uses_host = true;
        // SAFETY: the caller's contract.
        unsafe { self.busy().copy_rect(side(to), side(from), rect) }.context(|| {
            format!("cannot update {}", rows.name.expression().unwrap_or_else(|| "data".into()))
        })
    }

    /// # Safety
    /// As for [`Stream::submit`].
    #[inline]
    unsafe fn launch(&mut self, launch: Launch<'_>) -> Result<()> {
        let Launch { kernel, grid, arguments, may_be_held, .. } = launch;
        let environment =
            self.scratch.environment(kernel, &grid, &self.resources, &mut *self.queue)?;
        let is_the_host = self.resources.info.capabilities.is_the_host;
        let arguments =
            self.arguments.arrange(arguments, environment, kernel.convention, is_the_host);
        let launch = ferry_plugin_api::Launch {
            kernel: &kernel.handle,
            teams: grid.teams,
            threads: grid.threads,
            shared_bytes: grid.shared_bytes,
            arguments,
        };
        self.is_busy = true;
        // SAFETY: the caller's contract, and a grid is within the kernel's limits.
        let queued = unsafe {
            if may_be_held {
                self.queue.launch_or_hold(&launch)
            } else {
                self.queue.launch(&launch)
            }
        };
        queued.context(|| "the kernel failed")
    }
}
