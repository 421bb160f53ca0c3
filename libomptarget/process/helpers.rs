//! Ferry's own threads, which share large copies and comparisons with the thread that asks for one.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};

use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

/// More would only wait for the memory.
const MOST_THREADS: usize = 12;

static PROCESSORS: OnceLock<CpuSet> = OnceLock::new();

/// Call it early. MPI ranks share a machine's cores, so only the process's own may be used; and
/// once libomp has bound a thread to one core, a thread that it starts inherits that one.
pub fn remember_processors() {
    if let Ok(processors) = sched_getaffinity(None) {
        PROCESSORS.get_or_init(|| processors);
    }
}

/// For a new thread of Ferry's.
pub fn use_all_processors() {
    PROCESSORS.get().map(|processors| sched_setaffinity(None, processors));
}

/// How many threads can share a job, with the one that asks.
pub fn most_threads() -> usize {
    PROCESSORS.get().map_or(1, |set| set.count() as usize).min(MOST_THREADS)
}

/// Its owner waits until it has the only reference.
type Job = Arc<&'static (dyn Fn() + Sync)>;

#[derive(Default)]
struct Pool {
    process: u32,
    state: Mutex<State>,
    offered: Condvar,
    finished: Condvar,
}

#[derive(Default)]
struct State {
    offers: VecDeque<Job>,
    threads: usize,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pool {
    /// A child of `fork` has none of its parent's threads, and starts afresh.
    fn get() -> &'static Self {
        static POOL: AtomicPtr<Pool> = AtomicPtr::new(std::ptr::null_mut());
        let (known, process) = (POOL.load(Ordering::Acquire), std::process::id());
        // SAFETY: a pool is never freed.
        if let Some(pool) = unsafe { known.as_ref() }.filter(|pool| pool.process == process) {
            return pool;
        }
        let fresh = Box::leak(Box::new(Self { process, ..Self::default() }));
        let _ = POOL.compare_exchange(known, fresh, Ordering::Release, Ordering::Relaxed);
        Self::get()
    }

    fn serve(&self) -> ! {
        use_all_processors();
        let mut state = lock(&self.state);
        loop {
            let Some(job) = state.offers.pop_front() else {
                state = self.offered.wait(state).unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            drop(state);
            job();
            state = lock(&self.state);
            drop(job);
            self.finished.notify_all();
        }
    }

    /// It waits only for helpers that have begun. One may be unable to start, as when this thread is
    /// in a library's constructor.
    fn run(&'static self, helpers: usize, job: &(dyn Fn() + Sync)) {
        // SAFETY: no other thread has it by the time this returns, and a panic stops the process.
        let job: Job = Arc::new(unsafe {
            std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(job)
        });
        let mut state = lock(&self.state);
        state.offers.extend(std::iter::repeat_n(job.clone(), helpers));
        let missing = state.threads..helpers;
        state.threads = state.threads.max(helpers);
        drop(state);
        self.offered.notify_all();
        for _ in missing {
            let _ = std::thread::Builder::new().name("ferry-helper".into()).spawn(|| self.serve());
        }
        job();
        let mut state = lock(&self.state);
        state.offers.retain(|offer| !Arc::ptr_eq(offer, &job));
        drop(self.finished.wait_while(state, |_| Arc::strong_count(&job) > 1));
    }
}

/// Runs `work` with each worker on a thread of its own. They must take their work from a common
/// store, since one that finds no thread in time is left out.
pub fn share<W: Send, T: Send>(
    workers: impl IntoIterator<Item = W>,
    work: impl Fn(W) -> T + Sync,
) -> Vec<T> {
    let workers = Vec::from_iter(workers);
    if workers.len() <= 1 {
        return workers.into_iter().map(work).collect();
    }
    let helpers = workers.len().min(most_threads()) - 1;
    let (workers, results) = (Mutex::new(workers), Mutex::new(Vec::new()));
    Pool::get().run(helpers, &|| {
        let worker = lock(&workers).pop();
        let result = worker.map(&work);
        lock(&results).extend(result);
    });
    results.into_inner().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn jobs_are_shared_among_the_same_threads() {
        remember_processors();
        let (count, mut seen) = (most_threads(), HashSet::new());
        for _ in 0..20 {
            let together = Barrier::new(count);
            seen.extend(share(0..count, |_| (together.wait(), std::thread::current().id()).1));
        }
        assert_eq!(seen.len(), count);
    }
}
