//! Each host thread's [`Caller`].

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use ferry_process::libomp::Dependence;
use ferry_runtime::Caller;
use rustc_hash::FxHashSet;

/// The compiler stage's checks read this, and call the runtime only if it is not zero.
#[unsafe(export_name = "__ferry_threads_ahead")]
static THREADS_AHEAD: AtomicU32 = AtomicU32::new(0);

#[derive(Default)]
pub struct Local {
    pub caller: Caller,
    pub trial: Trial,
    /// Those of the task that is on trial.
    pub dependences: Vec<Dependence>,
    /// Code that has the stage's checks. No library is closed while the thread stays ahead.
    pub checked_code: FxHashSet<usize>,
    /// Whether it lasts from one call to the next.
    pub is_kept: bool,
    is_counted: bool,
}

/// A `nowait` task's code is run at once, to see whether its construct can be submitted.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Trial {
    #[default]
    None,
    Open,
    Submitted,
}

thread_local! {
    static LOCAL: Cell<Option<Box<Local>>> = const { Cell::new(None) };
    static IS_AHEAD: Cell<bool> = const { Cell::new(false) };
}

impl Local {
    #[inline]
    fn count(&mut self) {
        let is_ahead = self.caller.is_ahead();
        if std::mem::replace(&mut self.is_counted, is_ahead) != is_ahead {
            THREADS_AHEAD.fetch_add(if is_ahead { 1 } else { u32::MAX }, Relaxed);
            IS_AHEAD.set(is_ahead);
            self.checked_code.clear();
        }
    }
}

impl Drop for Local {
    fn drop(&mut self) {
        self.caller.catch_up();
        self.caller.wait_for_tasks();
        self.count();
    }
}

/// A mapper that calls back, or a static destructor after the thread's own have run, gets a new one.
#[inline]
pub fn with_local<T>(work: impl FnOnce(&mut Local) -> T) -> T {
    let kept = LOCAL.try_with(Cell::take);
    let is_kept = kept.is_ok();
    let mut local = kept.ok().flatten().unwrap_or_default();
    local.is_kept = is_kept;
    let result = work(&mut local);
    local.count();
    let _ = LOCAL.try_with(|kept| kept.set(Some(local)));
    result
}

#[inline]
pub fn if_ahead(work: impl FnOnce(&mut Local)) {
    if IS_AHEAD.get() {
        // SAFETY: it is this thread's. The program may be about to read it.
        unsafe {
            let errno = *libc::__errno_location();
            with_local(work);
            *libc::__errno_location() = errno;
        }
    }
}
