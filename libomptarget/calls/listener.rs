//! The thread that looks for calls. Nothing can wake it, so it looks less often the longer none has come.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

use ferry_process::helpers;
use ferry_terms::error::{Error, Result};

/// A thread that has had one answer mostly asks again.
const WAKEFUL_TIME: Duration = Duration::from_micros(500);
const LONGEST_SLEEP: Duration = Duration::from_millis(10);

/// As a main thread's, since it runs the program's code.
const STACK_BYTES: usize = 8 << 20;

pub trait Service: Send + Sync + 'static {
    /// Says whether there was anything to do.
    fn serve(&self) -> bool;

    /// In a child of `fork`, which came while no kernel ran.
    fn forget_parents_thread(&self);
}

/// It lasts as long as the process.
pub struct Listener<S: 'static> {
    pub service: &'static S,
    /// A child of `fork` has none of its parent's threads.
    process: AtomicU32,
}

impl<S: Service> Listener<S> {
    pub fn new(service: S) -> Self {
        Self { service: Box::leak(Box::new(service)), process: AtomicU32::new(0) }
    }

    /// Call it before a kernel that may call.
    pub fn keep_listening(&self) -> Result<()> {
        let process = std::process::id();
        if self.process.swap(process, Relaxed) == process {
            return Ok(());
        }
        self.service.forget_parents_thread();
        let service = self.service;
        let thread = std::thread::Builder::new().name("ferry-calls".into()).stack_size(STACK_BYTES);
        thread.spawn(move || listen(service)).map(drop).map_err(|cause| {
            Error::new(format!("cannot start the thread that serves the kernels' calls: {cause}"))
        })
    }
}

fn listen(service: &impl Service) {
    helpers::use_all_processors();
    let mut last_call = Instant::now();
    loop {
        let has_served = service.serve();
        match last_call.elapsed() {
            _ if has_served => last_call = Instant::now(),
            idle if idle > WAKEFUL_TIME => std::thread::sleep(LONGEST_SLEEP.min(idle / 16)),
            _ => std::thread::yield_now(),
        }
    }
}
