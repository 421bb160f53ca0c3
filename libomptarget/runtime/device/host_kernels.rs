//! Where a kernel runs if its device is the host, and what is said when it crashes.

use std::cell::Cell;

use ferry_engine::Launch;
use ferry_process::signals::{self, Crash, SpareStack};
use ferry_process::{dynamic_linker, fork, libomp, report};
use ferry_terms::error::{Error, Result};
use ferry_terms::settings::Settings;
use ferry_terms::source::{self, Text};
use parking_lot::Mutex;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

/// Kernels may have large arrays of their own, as on the main thread.
const COMPANION_STACK_BYTES: usize = 64 << 20;

struct Running<'a> {
    kernel: &'a str,
    construct: Text,
    device: usize,
    thread_limit: Option<u32>,
}

thread_local! {
    // Neither a signal's handler nor flang's calls are given anything to find it by.
    static RUNNING: Cell<*const Running<'static>> = const { Cell::new(std::ptr::null()) };
    static SPARE_STACK: SpareStack = {
        signals::listen(explain);
        SpareStack::for_this_thread()
    };
    static STACK_BYTES: usize = signals::stack_bytes_of_this_thread();
}

/// For a kernel that is running on this thread. flang's code leaves it to the runtime to apply.
pub fn thread_limit() -> Option<u32> {
    // SAFETY: it is set only while its frame lasts.
    unsafe { RUNNING.get().as_ref() }?.thread_limit
}

/// Threads that libomp has not met, on which a kernel starts afresh, as on a device's initial thread.
#[derive(Default)]
pub struct HostKernels(Mutex<Vec<ThreadPool>>);

fn asked_stack_bytes(settings: &Settings) -> usize {
    let of_openmp = if settings.has_host_stack_size { libomp::kmp_get_stacksize_s() } else { 0 };
    settings.stack_bytes.unwrap_or(0).max(of_openmp)
}

impl HostKernels {
    #[inline]
    pub fn run(
        &self,
        settings: &Settings,
        (launch, construct, device): (Launch<'_>, Text, usize),
        call: impl FnOnce() -> Result<()> + Send,
    ) -> Result<()> {
        let of_clause = Some(launch.geometry.threads[0]).filter(|&limit| limit > 0);
        let thread_limit = of_clause.into_iter().chain(settings.thread_limit).min();
        let running = Running { kernel: &launch.kernel.name, construct, device, thread_limit };
        let run = move || {
            let _ = SPARE_STACK.try_with(|_| ());
            let outer = RUNNING.replace((&raw const running).cast());
            let result = call();
            RUNNING.set(outer);
            result
        };
        let asked = asked_stack_bytes(settings);
        // Inside a parallel region or on a task's helper thread, it would be nested in that.
        if libomp::omp_get_level() == 0 && (asked == 0 || STACK_BYTES.with(|&has| asked <= has)) {
            return run();
        }
        let idle = self.0.lock().pop();
        // No thread can start while a library's constructor runs.
        if idle.is_none() && dynamic_linker::is_calling_us() {
            return run();
        }
        let companion = idle.map_or_else(|| start_companion(asked), Ok)?;
        let result = companion.install(run);
        self.0.lock().push(companion);
        result
    }
}

#[cold]
fn start_companion(stack_bytes: usize) -> Result<ThreadPool> {
    fork::note_lasting_thread();
    let builder = ThreadPoolBuilder::new().num_threads(1).thread_name(|_| "ferry-kernel".into());
    let built = builder.stack_size(COMPANION_STACK_BYTES.max(stack_bytes)).build();
    built.map_err(|it| Error::new("cannot start a thread for the kernel").note(it.to_string()))
}

fn explain(crash: &Crash) {
    // Images are loaded from files in memory.
    let is_in_image =
        |&call: &usize| dynamic_linker::file_of(call).is_some_and(|it| it.starts_with("/proc"));
    // SAFETY: it is set only while its frame lasts.
    let running = unsafe { RUNNING.get().as_ref() };
    if running.is_none() && !crash.calls.iter().any(is_in_image) {
        return;
    }
    let error = match crash.is_stack_overflow {
        true => Error::new("the kernel overflowed its stack")
            .note("Set OMP_STACKSIZE to a larger size, or look for a recursion with no end."),
        false => Error::new("the kernel failed")
            .note(format!("It met {}, at the address {:#x}.", crash.what, crash.address))
            .note(
                "The simulator gives the line of a bad access: build with `ferry cc --for sim -g`.",
            ),
    };
    let error = match running {
        Some(Running { kernel, construct, device, .. }) => error
            .on_device(*device)
            .at(construct.line().unwrap_or_else(|| source::describe_kernel(kernel))),
        None => error.at("a target region on a host device"),
    };
    report::stop(&error, || ())
}
