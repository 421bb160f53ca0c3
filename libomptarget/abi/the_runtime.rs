//! The process's one runtime, and how it hears of panics, `fork` and the end.

use std::sync::LazyLock;

use ferry_process::{fork, helpers, libomp, own_file, report};
use ferry_runtime::Runtime;
use ferry_terms::error::Error;
use ferry_terms::settings::Settings;

// The compilers' calls carry nothing to find it by.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    ferry_observe::route_logs();
    std::panic::set_hook(Box::new(|panic| {
        let cause = panic.to_string().replace('\n', " ");
        let error = Error::new(format!("Ferry {cause}")).note("This is a bug in Ferry.");
        report::stop(&error, || _ = LazyLock::get(&RUNTIME).map(|it| it.program.listeners.finish()))
    }));
    helpers::remember_processors();
    fork::watch();
    libomp::keep_helpers_alive();
    // SAFETY: the handler only stores to an atomic, and Ferry's library is never unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
    Runtime::new(|| Settings::from_environment(own_file::folder()))
});

#[inline]
pub fn runtime() -> &'static Runtime {
    &RUNTIME
}

extern "C" fn in_child() {
    LazyLock::get(&RUNTIME).inspect(|it| it.program.listeners.leave_the_files_to_the_parent());
}

/// Runs after the program's exit handlers and static destructors, which may still offload.
#[used]
#[unsafe(link_section = ".fini_array")]
static AT_EXIT: extern "C" fn() = at_exit;

extern "C" fn at_exit() {
    LazyLock::get(&RUNTIME).inspect(|runtime| runtime.warn_of_ranks_on_one_gpu());
    LazyLock::get(&RUNTIME).inspect(|runtime| runtime.warn_if_nothing_was_recorded());
    let listeners = LazyLock::get(&RUNTIME).map(|runtime| &runtime.program.listeners);
    if let Some(listeners) = listeners.filter(|listeners| listeners.is_anyone()) {
        ferry_process::streams::flush_the_programs_output();
        listeners.report_what_is_still_mapped();
        if listeners.finish() {
            report::exit_with_failure();
        }
    }
}
