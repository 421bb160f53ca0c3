//! A lock that allocates nothing, and that `fork` can hold.

use std::cell::UnsafeCell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use ferry_process::fork::this_thread;

/// The thread that holds every lock for a `fork`, or zero. Other handlers of that may still allocate.
pub static FORKING_THREAD: AtomicUsize = AtomicUsize::new(0);

pub struct Latch(AtomicBool);

impl Latch {
    /// Says whether it is to be released.
    #[inline]
    pub fn acquire(&self) -> bool {
        !self.0.swap(true, Acquire) || self.wait()
    }

    #[cold]
    fn wait(&self) -> bool {
        const SPINS: u32 = 100;
        for attempt in 0_u32.. {
            if FORKING_THREAD.load(Relaxed) == this_thread() {
                return false;
            } else if !self.0.load(Relaxed) && !self.0.swap(true, Acquire) {
                break;
            } else if attempt < SPINS {
                std::hint::spin_loop();
            } else {
                std::thread::sleep(std::time::Duration::from_micros(10));
            }
        }
        true
    }

    #[inline]
    pub fn release(&self) {
        self.0.store(false, Release);
    }
}

/// On cache lines of its own.
#[repr(align(128))]
pub struct Lock<T> {
    pub latch: Latch,
    value: UnsafeCell<T>,
}

// SAFETY: the value is reached only under the latch.
unsafe impl<T: Send> Sync for Lock<T> {}

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self { latch: Latch(AtomicBool::new(false)), value: UnsafeCell::new(value) }
    }

    #[inline]
    pub fn with<R>(&self, act: impl FnOnce(&mut T) -> R) -> R {
        let is_ours = self.latch.acquire();
        // SAFETY: this thread has the latch, and a panic stops the process.
        let result = act(unsafe { &mut *self.value.get() });
        if is_ours {
            self.latch.release();
        }
        result
    }
}
