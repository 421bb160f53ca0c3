//! A queue whose work runs late, as a GPU's may.
//!
//! Whoever waits for the work does it. What nobody waits for is done by a thread of the queue's own,
//! after a delay. So work that is missing a wait or a fence runs in the wrong order here.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ferry_plugin_api::{DeviceAddress, Error, Fence, Launch, Place, Queue, Result, Signal};

use crate::guarded::Guarded;
use crate::run::{self, Routine, Shape};

/// With a seed, each delay is a random part of this.
const DELAY: Duration = Duration::from_millis(2);

type Work = Box<dyn FnOnce() -> Result<()> + Send>;

#[derive(Default)]
struct State {
    waiting: VecDeque<Work>,
    is_running: bool,
    /// How much work has ended, or was dropped after a failure.
    ended: u64,
    failure: Option<Error>,
    /// The process in which the queue has a thread. A child of `fork` has none of its parent's.
    helped_in: Option<u32>,
}

/// Reached when that much of a queue's work has ended.
#[derive(Clone)]
struct Point {
    queue: Arc<Guarded<State>>,
    count: u64,
}

impl Signal for Point {
    fn is_reached(&self) -> Result<bool> {
        self.queue.with(|state| state.failure.clone().map_or(Ok(state.ended >= self.count), Err))
    }

    fn wait(&self) -> Result<()> {
        while let Some(work) = self.queue.when(|state| take_next(state, self.count)) {
            perform(&self.queue, work);
        }
        self.is_reached().map(drop)
    }
}

/// `None` while another thread is running some, and `Some(None)` if none is left to run.
fn take_next(state: &mut State, count: u64) -> Option<Option<Work>> {
    if state.ended >= count || !state.is_running && state.waiting.is_empty() {
        return Some(None);
    }
    (!std::mem::replace(&mut state.is_running, true)).then(|| state.waiting.pop_front())
}

fn perform(queue: &Guarded<State>, work: Work) {
    let has_failed = queue.with(|state| state.failure.is_some());
    let failure = if has_failed { None } else { work().err() };
    queue.change(|state| {
        (state.is_running, state.ended) = (false, state.ended + 1);
        state.failure = state.failure.take().or(failure);
    });
}

fn help(queue: &Guarded<State>, delay: Duration) {
    std::thread::sleep(delay);
    let next = |state: &mut State| {
        let next = take_next(state, u64::MAX)?;
        state.helped_in.take_if(|_| next.is_none());
        Some(next)
    };
    while let Some(work) = queue.when(next) {
        perform(queue, work);
    }
}

pub struct LateQueue {
    end: Point,
    marks: Arc<Guarded<Vec<Instant>>>,
    random: Option<fastrand::Rng>,
}

impl LateQueue {
    pub fn new(seed: Option<u64>) -> Self {
        let end = Point { queue: Arc::default(), count: 0 };
        Self { end, marks: Arc::default(), random: seed.map(fastrand::Rng::with_seed) }
    }

    fn push(&mut self, work: impl FnOnce() -> Result<()> + Send + 'static) -> Result<()> {
        let (work, process) = (Box::new(work), Some(std::process::id()));
        self.end.count += 1;
        let is_helped = self.end.queue.with(|state| {
            state.waiting.push_back(work);
            std::mem::replace(&mut state.helped_in, process) == process
        });
        if is_helped {
            return Ok(());
        }
        let delay = self.random.as_mut().map_or(DELAY, |random| DELAY.mul_f32(random.f32()));
        let (queue, helper) = (self.end.queue.clone(), std::thread::Builder::new());
        if helper.name("ferry-sim-queue".into()).spawn(move || help(&queue, delay)).is_err() {
            self.end.queue.with(|state| state.helped_in = None);
            return self.wait();
        }
        Ok(())
    }
}

fn address(place: Place) -> usize {
    match place {
        Place::Host(pointer) => pointer as usize,
        Place::Device(address) => address.0 as usize,
    }
}

impl Queue for LateQueue {
    unsafe fn copy(&mut self, to: Place, from: Place, bytes: usize) -> Result<()> {
        let (to, from) = (address(to), address(from));
        self.push(move || {
            // SAFETY: the caller gives valid ranges that do not overlap.
            unsafe { (to as *mut u8).copy_from_nonoverlapping(from as *const u8, bytes) };
            Ok(())
        })
    }

    unsafe fn fill(&mut self, start: DeviceAddress, value: u8, bytes: usize) -> Result<()> {
        self.push(move || {
            // SAFETY: the caller gives a valid range.
            unsafe { (start.0 as *mut u8).write_bytes(value, bytes) };
            Ok(())
        })
    }

    unsafe fn launch(&mut self, launch: &Launch<'_>) -> Result<()> {
        let Launch { kernel, teams, threads, shared_bytes, arguments } = *launch;
        let shape = Shape { teams, threads, shared_bytes };
        shape.check()?;
        let (routine, arguments) = (kernel.handle, arguments.to_vec());
        // SAFETY: the handle is the address of a routine in a module that outlives the work, and the
        // caller vouches for the arguments.
        self.push(move || unsafe { run::run(&*(routine as *const Routine), shape, &arguments) })
    }

    fn wait(&mut self) -> Result<()> {
        let waited = self.end.wait();
        if waited.is_err() {
            // Its fences go on telling of the failure, and the queue starts afresh.
            self.end = Point { queue: Arc::default(), count: 0 };
        }
        waited
    }

    fn is_idle(&mut self) -> Result<bool> {
        self.end.is_reached()
    }

    fn signal(&mut self) -> Result<Fence> {
        Ok(Arc::new(self.end.clone()))
    }

    fn wait_for(&mut self, fence: &Fence) -> Result<()> {
        let fence = fence.clone();
        self.push(move || fence.wait())
    }

    fn mark(&mut self) -> Result<()> {
        let marks = self.marks.clone();
        self.push(move || {
            marks.with(|marks| marks.push(Instant::now()));
            Ok(())
        })
    }

    fn take_marks(&mut self) -> Result<Vec<Duration>> {
        let marks = self.marks.with(std::mem::take);
        Ok(marks.iter().map(|&mark| mark - marks[0]).collect())
    }

    fn native_handle(&self) -> usize {
        0
    }
}

impl Drop for LateQueue {
    fn drop(&mut self) {
        let _ = self.wait();
    }
}
