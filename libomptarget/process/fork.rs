//! What a child of `fork` may do.
//!
//! It has only the thread that forked. So it can go on offloading if no other thread ever has, and
//! all that has started is plain memory. Otherwise it keeps away from every device, even at its
//! exit: a GPU's driver refuses a child, and a lock that another thread held would never be freed.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use ferry_terms::error::{Error, Result};

/// The one thread that has used the devices, as `pthread_self` gives it, or one of the following.
static USER: AtomicUsize = AtomicUsize::new(NOBODY);
const NOBODY: usize = 0;
const SEVERAL: usize = 1;
const CUT_OFF: usize = 2;

static HAS_DRIVER: AtomicBool = AtomicBool::new(false);

pub fn watch() {
    extern "C" fn in_child() {
        let is_alone = [NOBODY, this_thread()].contains(&USER.load(Ordering::SeqCst));
        if !is_alone || HAS_DRIVER.load(Ordering::SeqCst) {
            USER.store(CUT_OFF, Ordering::SeqCst);
        }
    }
    // SAFETY: the handler only touches atomics, and Ferry's library is never unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
}

pub fn this_thread() -> usize {
    // SAFETY: it has no conditions.
    unsafe { libc::pthread_self() as usize }
}

/// Call it when a GPU's driver has started.
pub fn note_driver() {
    HAS_DRIVER.store(true, Ordering::SeqCst);
}

/// Call it before starting a thread that later constructs will wait for.
pub fn note_lasting_thread() {
    USER.store(SEVERAL, Ordering::SeqCst);
}

/// Call it before touching a device.
#[inline]
pub fn admit() -> Result<()> {
    match USER.load(Ordering::Relaxed) {
        SEVERAL => Ok(()),
        CUT_OFF => Err(refusal()),
        user if user == this_thread() => Ok(()),
        _ => {
            let order = Ordering::SeqCst;
            if USER.compare_exchange(NOBODY, this_thread(), order, order).is_err() {
                USER.store(SEVERAL, order);
            }
            Ok(())
        }
    }
}

#[cold]
fn refusal() -> Error {
    let event = match HAS_DRIVER.load(Ordering::SeqCst) {
        true => "the GPU's driver had started",
        false => "other threads had offloaded",
    };
    Error::new(format!("this process cannot offload, since it was forked after {event}")).note(
        "Fork before the first target construct or device routine, or call exec in the child \
         (in Python, use the `spawn` start method).",
    )
}
