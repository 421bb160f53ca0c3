//! Runs a plan as a lane does, but times each operation and tells of it.
//!
//! Normally the work is queued just as it would be unwatched, with marks between the copies in, the
//! kernel and the copies out. Copies that share a span get a part of it by their bytes. A listener
//! that reads the data itself has each operation run alone, and to its end.

use ferry_plugin_api::DeviceAddress;

use crate::error::Result;
use crate::exec::{Geometry, Grid, Kernel, Lane};
use crate::mapping::{Clauses, Plan, RowsTransfer, Source, Transfer};
use crate::observe::{self, Direction, Event, Motion, Operation, Scope, Span, Submission};

pub struct Watch<'a> {
    pub scope: &'a Scope<'a>,
    is_stepwise: bool,
    /// Queued, and not yet waited for.
    steps: Vec<Step>,
}

struct Step {
    operations: Vec<Operation>,
    marks: [usize; 2],
}

fn motion<H>(direction: Direction, host: usize, transfer: &Transfer<H>) -> Motion {
    let Transfer { device, bytes, name, .. } = *transfer;
    let rows = RowsTransfer { host, device, row_bytes: bytes, rows: 1, pitch: bytes, name };
    Motion { direction, rows, pointer: None }
}

fn of_rows(direction: Direction, rows: &[RowsTransfer]) -> impl Iterator<Item = Motion> {
    rows.iter().map(move |&rows| Motion { direction, rows, pointer: None })
}

fn motions(plan: &Plan, direction: Direction) -> Vec<Operation> {
    let upload = |transfer: &Transfer<Source>| {
        let pointer = match transfer.host {
            Source::Pointer(value) => Some(DeviceAddress(value)),
            Source::Host(_) => None,
        };
        Motion { pointer, ..motion(direction, transfer.host.start() as usize, transfer) }
    };
    let download = |transfer: &Transfer<usize>| motion(direction, transfer.host, transfer);
    match direction {
        Direction::ToDevice => {
            let all = plan.uploads.iter().map(upload).chain(of_rows(direction, &plan.row_uploads));
            all.map(Operation::Motion).collect()
        }
        Direction::FromDevice => {
            let plain = plan.downloads.iter().map(download);
            plain.chain(of_rows(direction, &plan.row_downloads)).map(Operation::Motion).collect()
        }
    }
}

/// A plan for each of the plan's copies in one direction.
fn one_by_one(plan: &Plan, direction: Direction) -> Box<dyn Iterator<Item = Plan> + '_> {
    fn each<T: Copy>(
        list: &[T],
        field: fn(&mut Plan) -> &mut Vec<T>,
    ) -> impl Iterator<Item = Plan> {
        list.iter().map(move |&transfer| {
            let mut plan = Plan::default();
            field(&mut plan).push(transfer);
            plan
        })
    }
    match direction {
        Direction::ToDevice => Box::new(
            each(&plan.uploads, |it| &mut it.uploads)
                .chain(each(&plan.row_uploads, |it| &mut it.row_uploads)),
        ),
        Direction::FromDevice => Box::new(
            each(&plan.downloads, |it| &mut it.downloads)
                .chain(each(&plan.row_downloads, |it| &mut it.row_downloads)),
        ),
    }
}

impl<'a> Watch<'a> {
    pub fn new(scope: &'a Scope<'a>) -> Self {
        Self { scope, is_stepwise: observe::wants_single_steps(), steps: Vec::new() }
    }

    pub fn report_changes(&self, plan: &mut Plan) {
        for change in plan.changes.iter_mut().flat_map(|changes| changes.drain(..)) {
            self.scope.emit(&Event::Table(&change));
        }
    }

    pub fn report_privates(&self, clauses: &Clauses, plan: &Plan, are_new: bool) {
        for (private, &base) in clauses.privates.iter().zip(&plan.private_addresses) {
            let address = DeviceAddress(base) + private.range.start.wrapping_sub(private.base);
            let bytes = private.range.len();
            self.scope.emit(&match are_new {
                true => Event::Allocated { address, bytes },
                false => Event::Freeing { address, bytes },
            });
        }
    }

    pub fn upload(&mut self, lane: &mut Lane, plan: &mut Plan) -> Result<()> {
        self.copy(lane, plan, Direction::ToDevice)
    }

    pub fn download_and_wait(&mut self, lane: &mut Lane, plan: &mut Plan) -> Result<()> {
        self.copy(lane, plan, Direction::FromDevice)?;
        self.wait(lane)?;
        plan.clear_transfers();
        Ok(())
    }

    fn copy(&mut self, lane: &mut Lane, plan: &mut Plan, direction: Direction) -> Result<()> {
        let queue = |lane: &mut Lane, plan: &mut Plan| match direction {
            Direction::ToDevice => lane.upload(plan),
            Direction::FromDevice => lane.download(plan),
        };
        if !self.is_stepwise {
            return self.step(lane, motions(plan, direction), |lane| queue(lane, plan));
        }
        one_by_one(plan, direction).try_for_each(|mut single| {
            self.step(lane, motions(&single, direction), |lane| queue(lane, &mut single))
        })
    }

    pub fn launch(
        &mut self,
        lane: &mut Lane,
        kernel: &Kernel,
        geometry: &Geometry,
        grid: &Grid,
    ) -> Result<()> {
        let submission = Submission {
            name: kernel.name.clone(),
            handle: kernel.handle,
            mode: kernel.mode(),
            geometry: *geometry,
            grid: *grid,
            arguments: lane.arguments().to_vec(),
        };
        let operations = vec![Operation::Launch(submission)];
        self.step(lane, operations, |lane| lane.launch(kernel, geometry, grid))
    }

    fn step(
        &mut self,
        lane: &mut Lane,
        operations: Vec<Operation>,
        queue: impl FnOnce(&mut Lane) -> Result<()>,
    ) -> Result<()> {
        let Some(first) = operations.first() else { return Ok(()) };
        operations.iter().for_each(|operation| self.scope.emit(&Event::Starting(operation)));
        let marks = if observe::wants_times() {
            let start = self.steps.last().map_or_else(|| lane.mark(), |step| Ok(step.marks[1]))?;
            queue(lane)?;
            Some([start, lane.mark()?])
        } else {
            queue(lane).map(|()| None)?
        };
        // Tools read what a copy has brought as soon as they hear of its end.
        if self.is_stepwise && !matches!(first, Operation::Launch(_)) {
            lane.wait()?;
        }
        operations.iter().for_each(|operation| self.scope.emit(&Event::Started(operation)));
        self.steps.extend(marks.map(|marks| Step { operations, marks }));
        if self.is_stepwise { self.wait(lane) } else { Ok(()) }
    }

    fn wait(&mut self, lane: &mut Lane) -> Result<()> {
        lane.wait()?;
        if self.steps.is_empty() {
            return Ok(());
        }
        let times = lane.take_marks()?;
        for Step { operations, marks } in self.steps.drain(..) {
            let [first, last] = marks.map(|mark| times[mark]);
            let weight = |operation: &Operation| operation.bytes().max(1) as f64;
            let total: f64 = operations.iter().map(weight).sum();
            let (mut start, mut done) = (first, 0.0);
            for operation in &operations {
                done += weight(operation);
                let end = first + (last - first).mul_f64(done / total);
                let span = Span { start, end, stream: Some(lane.number) };
                self.scope.emit(&Event::Finished(operation, span));
                start = end;
            }
        }
        Ok(())
    }
}
