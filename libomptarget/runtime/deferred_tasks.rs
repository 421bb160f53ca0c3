//! The tasks that a thread has left to libomp's helpers.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ferry_process::libomp::{self, Dependence};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;

/// libomp learns that a task has ended this soon after it has.
const RELEASE_TIME: Duration = Duration::from_micros(20);

#[derive(Default)]
pub struct DeferredTasks {
    /// How many have yet to end, and when the last did.
    progress: Arc<Mutex<(usize, Option<Instant>)>>,
    /// What they depend on.
    addresses: FxHashSet<usize>,
}

impl DeferredTasks {
    pub fn add(&mut self, dependences: Vec<Dependence>, work: impl FnOnce() + Send + 'static) {
        self.forget_if_ended();
        self.addresses.extend(dependences.iter().map(|it| it.address));
        let progress = self.progress.clone();
        progress.lock().0 += 1;
        libomp::defer(dependences, move || {
            work();
            let mut progress = progress.lock();
            *progress = (progress.0 - 1, Some(Instant::now()));
        });
    }

    fn forget_if_ended(&mut self) {
        let (unfinished, last_end) = *self.progress.lock();
        if unfinished == 0 && !self.addresses.is_empty() {
            while last_end.is_some_and(|end| end.elapsed() < RELEASE_TIME) {}
            self.addresses = FxHashSet::default();
        }
    }

    /// Whether the sibling tasks that `dependences` name have finished, whoever created them.
    ///
    /// Only libomp knows. But to ask it while a helper has one of them would hold up what follows
    /// until this thread next waits, so then the answer is no.
    pub fn are_met(&mut self, dependences: &mut [Dependence]) -> bool {
        let names_any =
            |own: &Self| dependences.iter().any(|it| own.addresses.contains(&it.address));
        if names_any(self) {
            self.forget_if_ended();
        }
        dependences.is_empty() || !names_any(self) && libomp::are_met(dependences)
    }
}
