//! Lets a thread save its work before a signal ends the process, as a batch system's does.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use libc::{SIGABRT, SIGHUP, SIGINT, SIGTERM, SIGXCPU};

use crate::fork::this_thread;
use crate::signals;

const STEP: Duration = Duration::from_millis(20);
const STEPS_TO_A_TICK: usize = 25;

/// The thread that the signal has stopped may hold a lock that the saving needs.
const MOST_STEPS_TO_SAVE: usize = 150;

/// A child of `fork` has the handlers, but not the thread.
static PROCESS: AtomicI32 = AtomicI32::new(0);
static IS_ENDING: AtomicBool = AtomicBool::new(false);
static HAS_SAVED: AtomicBool = AtomicBool::new(false);
static BUSY_THREAD: AtomicUsize = AtomicUsize::new(0);
static POSTPONED: AtomicI32 = AtomicI32::new(0);

/// `tick` runs twice a second, for the ends that give no warning. A signal for which the program has
/// a handler is left to that.
pub fn watch(tick: impl Fn() + Send + 'static, save: impl FnOnce() + Send + 'static) {
    let work = move || {
        for step in (1..).take_while(|_| !IS_ENDING.load(SeqCst)) {
            std::thread::sleep(STEP);
            (step % STEPS_TO_A_TICK == 0).then(&tick);
        }
        save();
        HAS_SAVED.store(true, SeqCst);
    };
    // The thread inherits the mask, and so takes none of the program's signals.
    // SAFETY: the sets are filled in before they are read.
    let started = unsafe {
        let (mut all, mut usual) = std::mem::zeroed();
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut usual);
        let started = std::thread::Builder::new().name("ferry-profile".into()).spawn(work);
        libc::pthread_sigmask(libc::SIG_SETMASK, &usual, std::ptr::null_mut());
        started
    };
    if started.is_ok() {
        PROCESS.store(std::process::id() as i32, SeqCst);
        signals::handle_if_unhandled(
            &[SIGTERM, SIGINT, SIGHUP, SIGXCPU, SIGABRT],
            handle as *const () as usize,
        );
    }
}

/// For work under the lock that the saving takes. A signal to this thread waits until that is free.
#[inline]
pub fn without_ending<G>(mut guard: G, work: impl FnOnce(&mut G)) {
    BUSY_THREAD.store(this_thread(), SeqCst);
    work(&mut guard);
    BUSY_THREAD.store(0, SeqCst);
    drop(guard);
    if let signal @ 1.. = POSTPONED.load(SeqCst) {
        handle(signal);
    }
}

extern "C" fn handle(signal: c_int) {
    if BUSY_THREAD.load(SeqCst) == this_thread() {
        return POSTPONED.store(signal, SeqCst);
    }
    if PROCESS.load(SeqCst) == std::process::id() as i32 {
        IS_ENDING.store(true, SeqCst);
        let steps = (0..MOST_STEPS_TO_SAVE).take_while(|_| !HAS_SAVED.load(SeqCst));
        steps.for_each(|_| std::thread::sleep(STEP));
    }
    signals::end_by(signal);
}
