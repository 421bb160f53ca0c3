//! Leaves a child of `fork` a heap that it can use.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ferry_process::fork::this_thread;

use crate::lock::{FORKING_THREAD, Latch};
use crate::phase::{self, Phase};
use crate::{areas, blocks, reach};

/// A GPU's driver leaves its managed memory out of a child, and is not to be called there.
pub static LOSES_DEVICE: AtomicBool = AtomicBool::new(false);

fn latches() -> impl Iterator<Item = &'static Latch> {
    let pools = blocks::POOLS.iter().map(|pool| &pool.latch);
    [&reach::REACH.latch].into_iter().chain(pools).chain([&areas::AREAS.latch])
}

pub fn watch() {
    extern "C" fn before() {
        latches().for_each(|latch| _ = latch.acquire());
        FORKING_THREAD.store(this_thread(), Relaxed);
    }
    extern "C" fn in_parent() {
        FORKING_THREAD.store(0, Relaxed);
        latches().for_each(Latch::release);
    }
    extern "C" fn in_child() {
        if LOSES_DEVICE.load(Relaxed) {
            phase::leave(Phase::Managed);
        }
        in_parent();
    }
    // SAFETY: Ferry's library is never unloaded.
    unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
}
