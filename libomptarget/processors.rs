//! The cores that Ferry's own threads may use.

use std::sync::OnceLock;

use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

static PROCESSORS: OnceLock<CpuSet> = OnceLock::new();

/// Call it early. MPI ranks share a machine's cores, so only the process's own may be used; and
/// once libomp has bound a thread to one core, a thread that it starts inherits that one.
pub fn remember() {
    if let Ok(processors) = sched_getaffinity(None) {
        PROCESSORS.get_or_init(|| processors);
    }
}

pub fn count() -> usize {
    PROCESSORS.get().map_or(1, |set| set.count() as usize)
}

/// Runs `work` on this thread with the first worker, and on a new thread with each other. They must
/// take their work from a common store, since one whose thread cannot be started is left out.
pub fn share<W: Send, T: Send>(
    workers: impl IntoIterator<Item = W>,
    work: impl Fn(W) -> T + Sync,
) -> Vec<T> {
    let (mut workers, work) = (workers.into_iter(), &work);
    let own = workers.next();
    std::thread::scope(|scope| {
        let start = |worker| {
            let run = move || {
                PROCESSORS.get().map(|processors| sched_setaffinity(None, processors));
                work(worker)
            };
            std::thread::Builder::new().spawn_scoped(scope, run).ok()
        };
        let helpers: Vec<_> = workers.filter_map(start).collect();
        let theirs = helpers.into_iter().map(|it| it.join().expect("a panic stops the process"));
        own.map(work).into_iter().chain(theirs).collect()
    })
}
