//! One construct or routine that somebody listens to.
//!
//! Its commands are submitted one at a time, with marks between them. Copies that share a command
//! get a part of its time by their bytes. A listener that reads the data itself has each command
//! run to its end, and an OMPT tool has each copy submitted alone.

use std::time::Instant;

use ferry_engine::{Command, Stream};
use ferry_mapping::{Clauses, Direction, Plan, RowsTransfer, Source, Transfer};
use ferry_plugin_api::DeviceAddress;
use ferry_terms::error::Result;
use ferry_terms::source::{self, Text};

use crate::check::Guarding;
use crate::event::{
    self, Event, Likeness, Motion, Operation, Scope, ScopeKind, Span, Subject, Submission,
};
use crate::listeners::{Kinds, Listeners};
use crate::names;

/// Its kernel runs so long that the time to queue it hardly counts.
const LONG_LOOP: u64 = 1 << 24;

pub struct Watch<'a> {
    listeners: &'a Listeners,
    scope: Scope<'a>,
    /// Submitted, and not yet waited for.
    steps: Vec<Step>,
}

struct Step {
    operations: Vec<Operation>,
    marks: [usize; 2],
}

/// Passes one command to the stream.
type Submit<'a> = &'a dyn Fn(&mut Stream, Command<'_>) -> Result<()>;

fn motion<H>(direction: Direction, host: usize, transfer: &Transfer<H>) -> Motion {
    let Transfer { device, bytes, name, .. } = *transfer;
    let rows = RowsTransfer { host, device, row_bytes: bytes, rows: 1, pitch: bytes, name };
    Motion { direction, rows, pointer: None }
}

fn operations(command: &Command<'_>) -> Vec<Operation> {
    let upload = |transfer: &Transfer<Source>| {
        let pointer = match transfer.host {
            Source::Pointer(value) => Some(DeviceAddress(value)),
            Source::Host(_) | Source::Private(_) => None,
        };
        Motion { pointer, ..motion(Direction::ToDevice, transfer.host.start() as usize, transfer) }
    };
    let download = |it: &Transfer<usize>| motion(Direction::FromDevice, it.host, it);
    match *command {
        Command::Upload(ref all, _) => all.iter().map(upload).map(Operation::Motion).collect(),
        Command::Download(ref all, _) => all.iter().map(download).map(Operation::Motion).collect(),
        Command::Rows(direction, all) => all
            .iter()
            .map(|&rows| Operation::Motion(Motion { direction, rows, pointer: None }))
            .collect(),
        Command::Launch(launch) => vec![Operation::Launch(Submission {
            name: launch.kernel.name.clone(),
            handle: launch.kernel.handle,
            mode: launch.kernel.mode(),
            geometry: *launch.geometry,
            grid: launch.grid,
            arguments: launch.arguments.to_vec(),
        })],
        _ => Vec::new(),
    }
}

impl<'a> Watch<'a> {
    /// `kernel_name` is asked only for a region without debug information.
    #[cold]
    pub fn of_construct(
        listeners: &'a Listeners,
        subject: Subject<'a>,
        kind: ScopeKind,
        source: Text,
        nowait: bool,
        kernel_name: impl FnOnce(usize) -> Option<String>,
    ) -> Box<Self> {
        let names = &listeners.names;
        let without_debug_information = || match kind {
            ScopeKind::Kernel(address) => {
                names.remembered(address, || Some(source::describe_kernel(&kernel_name(address)?)))
            }
            _ => {
                let address = names::caller();
                names.remembered(address, || names::file_and_offset(address))
            }
        };
        let known = names.remembered(source.identity(), || source.line());
        let place = known.or_else(without_debug_information);
        let mut watch =
            Box::new(Self::of_routine(listeners, subject, "an unknown place", Instant::now()));
        let scope = &mut watch.scope;
        (scope.kind, scope.nowait) = (kind, nowait);
        scope.place = place.unwrap_or_else(|| scope.place.clone());
        watch
    }

    /// Also for the runtime's own work.
    pub fn of_routine(
        listeners: &'a Listeners,
        subject: Subject<'a>,
        name: &'static str,
        began: Instant,
    ) -> Self {
        let scope = Scope {
            id: event::next_id(),
            subject,
            names: &listeners.names,
            kind: ScopeKind::Routine(name),
            nowait: false,
            place: name.into(),
            caller: if listeners.kinds().contains(Kinds::OMPT) { names::caller() } else { 0 },
            began,
            tool_data: Default::default(),
            likeness: None,
        };
        Self { listeners, scope, steps: Vec::new() }
    }

    pub fn stand_for(&mut self, likeness: Option<Likeness>) {
        self.scope.likeness = likeness;
    }

    /// `solver.c:88`, or the best that is known.
    pub fn place(&self) -> &str {
        &self.scope.place
    }

    /// The allocator to plan with, if blocks need room between them.
    pub fn allocator(&self) -> Option<Guarding<'a>> {
        self.listeners
            .kinds()
            .intersects(Kinds::CHECKER | Kinds::RECORDER)
            .then_some(Guarding(self.scope.device))
    }

    /// # Safety
    /// The event is true: listeners use the memory that it names.
    pub unsafe fn tell(&self, event: &Event<'_>) {
        // SAFETY: the caller's contract.
        unsafe { self.listeners.tell(&self.scope, event) }
    }

    /// # Safety
    /// The plan was made by this device's table, with [`Watch::allocator`].
    pub unsafe fn tell_changes(&self, plan: &mut Plan) {
        for change in plan.changes.iter_mut().flat_map(|changes| changes.drain(..)) {
            // SAFETY: the caller's contract.
            unsafe { self.tell(&Event::Table(&change)) };
        }
    }

    pub fn tell_privates(&self, clauses: &Clauses, plan: &Plan, are_new: bool) {
        for (private, &base) in clauses.privates.iter().zip(&plan.private_addresses) {
            let address = private.start_of_copy(base);
            let bytes = private.range.len();
            let event = match are_new {
                true => Event::Allocated { address, bytes },
                false => Event::Freeing { address, bytes },
            };
            // SAFETY: no listener uses that memory.
            unsafe { self.tell(&event) };
        }
    }

    /// For a routine whose `work` is one operation, and returns when that has finished.
    ///
    /// # Safety
    /// The operation is what `work` does.
    pub unsafe fn around(
        &self,
        operation: &Operation,
        work: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        // SAFETY: the caller's contract.
        let tell = |event| unsafe { self.tell(&event) };
        tell(Event::Began(None));
        tell(Event::Starting(operation));
        let (start, result) = (Instant::now(), work());
        let span = Span::since(start);
        tell(Event::Started(operation));
        tell(Event::Finished(operation, span));
        tell(Event::Ended);
        result
    }

    fn reads_data(&self) -> bool {
        self.listeners.kinds().intersects(Kinds::CHECKER | Kinds::OMPT)
    }

    /// # Safety
    /// As for [`Stream::submit`].
    pub unsafe fn submit(
        &mut self,
        stream: &mut Stream,
        command: Command<'_>,
        submit: Submit<'_>,
    ) -> Result<()> {
        let is_one_by_one = self.listeners.kinds().contains(Kinds::OMPT);
        // SAFETY: the caller's contract.
        let mut step = |command: Command<'_>| unsafe { self.step(stream, command, submit) };
        match command {
            Command::Upload(all, access) if is_one_by_one => {
                all.iter().try_for_each(|&one| step(Command::Upload(&mut vec![one], access)))
            }
            Command::Download(all, access) if is_one_by_one => {
                all.iter().try_for_each(|&one| step(Command::Download(&mut vec![one], access)))
            }
            Command::Rows(direction, all) if is_one_by_one => {
                all.chunks(1).try_for_each(|one| step(Command::Rows(direction, one)))
            }
            command => step(command),
        }
    }

    /// # Safety
    /// As for [`Stream::submit`].
    unsafe fn step(
        &mut self,
        stream: &mut Stream,
        mut command: Command<'_>,
        submit: Submit<'_>,
    ) -> Result<()> {
        let operations = operations(&command);
        let Some(first) = operations.first() else { return submit(stream, command) };
        if let (Command::Upload(all, _), Some(checker)) = (&mut command, self.listeners.checker()) {
            all.extend(checker.guards_for(&self.scope, all));
        }
        // SAFETY: the caller's contract.
        operations.iter().for_each(|it| unsafe { self.tell(&Event::Starting(it)) });
        let (began, is_launch) = (Instant::now(), matches!(first, Operation::Launch(_)));
        let start = self.mark_start(stream, first)?;
        submit(stream, command)?;
        let marks = start.zip(start.map(|_| stream.mark()).transpose()?).map(<[_; 2]>::from);
        // Tools read what a copy has brought as soon as they hear of its end.
        if self.reads_data() && !is_launch {
            stream.wait()?;
        }
        // SAFETY: the caller's contract.
        operations.iter().for_each(|it| unsafe { self.tell(&Event::Started(it)) });
        if is_launch {
            self.examine_behind_kernel(stream, submit)?;
        }
        match marks {
            Some(marks) => self.steps.push(Step { operations, marks }),
            None if self.reads_data() => {
                self.wait(stream)?;
                self.tell_times(&operations, Span::since(began));
            }
            None => {}
        }
        if self.reads_data() { self.wait(stream) } else { Ok(()) }
    }

    /// Only if somebody wants the device's own times.
    fn mark_start(&self, stream: &mut Stream, first: &Operation) -> Result<Option<usize>> {
        let may_be_short =
            matches!(first, Operation::Launch(it) if it.geometry.trip_count < LONG_LOOP);
        match self.steps.last() {
            _ if !self.listeners.kinds().intersects(Kinds::PROFILE | Kinds::OMPT) => Ok(None),
            _ if may_be_short => stream.mark_before_launch().map(Some),
            Some(step) => Ok(Some(step.marks[1])),
            None => stream.mark().map(Some),
        }
    }

    fn examine_behind_kernel(&mut self, stream: &mut Stream, submit: Submit<'_>) -> Result<()> {
        let Some(checker) = self.listeners.checker() else { return Ok(()) };
        let Some(mut examination) = checker.early_examination(&self.scope) else { return Ok(()) };
        // The kernel's fault may show here already.
        submit(stream, Command::Prefetch(&mut examination.downloads))
            .inspect_err(|_| self.tell_of_failure())?;
        self.wait(stream)?;
        if stream.has_prefetched() {
            stream.deliver(true);
            checker.take(&self.scope, examination);
        }
        Ok(())
    }

    fn tell_of_failure(&self) {
        // SAFETY: the event names no memory.
        unsafe { self.tell(&Event::Failed) }
    }

    pub fn wait(&mut self, stream: &mut Stream) -> Result<()> {
        stream.wait().inspect_err(|_| self.tell_of_failure())?;
        if self.steps.is_empty() {
            return Ok(());
        }
        let times = stream.take_marks()?;
        for Step { operations, marks } in std::mem::take(&mut self.steps) {
            let [start, end] = marks.map(|mark| times[mark]);
            self.tell_times(&operations, Span { start, end, stream: Some(stream.number) });
        }
        Ok(())
    }

    fn tell_times(&self, operations: &[Operation], all: Span) {
        let weight = |operation: &Operation| operation.bytes().max(1) as f64;
        let total: f64 = operations.iter().map(weight).sum();
        let (mut start, mut done) = (all.start, 0.0);
        for operation in operations {
            done += weight(operation);
            let end = all.start + all.duration().mul_f64(done / total);
            // SAFETY: whoever submitted it vouched for it until the wait.
            unsafe { self.tell(&Event::Finished(operation, Span { start, end, ..all })) };
            start = end;
        }
    }
}
