//! State that a queue shares with its thread, and that a child of `fork` never finds locked.

use std::cell::{Cell, UnsafeCell};
use std::sync::{Condvar, Mutex, MutexGuard, Once, PoisonError};

/// One for all, so that `fork` can take it. It is held for a few instructions at a time.
static LOCK: Mutex<()> = Mutex::new(());

thread_local!(static HELD_FOR_FORK: Cell<*mut MutexGuard<'static, ()>> = const { Cell::new(std::ptr::null_mut()) });

fn lock() -> MutexGuard<'static, ()> {
    LOCK.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn watch_forks() {
    extern "C" fn before() {
        HELD_FOR_FORK.set(Box::into_raw(Box::new(lock())));
    }
    extern "C" fn after() {
        // SAFETY: `before` has just run on this thread.
        drop(unsafe { Box::from_raw(HELD_FOR_FORK.get()) });
    }
    static WATCHED: Once = Once::new();
    // SAFETY: Ferry's library is never unloaded.
    let watch = || _ = unsafe { libc::pthread_atfork(Some(before), Some(after), Some(after)) };
    WATCHED.call_once(watch);
}

#[derive(Default)]
pub struct Guarded<T> {
    value: UnsafeCell<T>,
    changed: Condvar,
}

// SAFETY: the value is reached only under the lock.
unsafe impl<T: Send> Sync for Guarded<T> {}

impl<T> Guarded<T> {
    pub fn with<R>(&self, act: impl FnOnce(&mut T) -> R) -> R {
        let _held = lock();
        // SAFETY: the lock is held.
        act(unsafe { &mut *self.value.get() })
    }

    pub fn change(&self, act: impl FnOnce(&mut T)) {
        self.with(act);
        self.changed.notify_all();
    }

    /// Tries again after each [`Guarded::change`].
    pub fn when<R>(&self, mut attempt: impl FnMut(&mut T) -> Option<R>) -> R {
        let mut held = lock();
        loop {
            // SAFETY: the lock is held.
            if let Some(result) = attempt(unsafe { &mut *self.value.get() }) {
                return result;
            }
            held = self.changed.wait(held).unwrap_or_else(PoisonError::into_inner);
        }
    }
}
