//! One-time set-up that cannot deadlock with the dynamic linker.

use std::sync::OnceLock;
use std::time::Duration;

use parking_lot::ReentrantMutex;

use crate::dynamic_linker;

/// Far longer than starting a driver or loading an image usually takes.
const PATIENCE: Duration = Duration::from_secs(3);

/// Like `OnceLock`, but a library's constructor that has waited too long does the work itself.
///
/// Starting a driver or loading an image needs the dynamic linker's lock. A library's constructor
/// holds that lock, so if it offloads, and waits for a thread that is starting the same driver,
/// both would wait for ever. The first value to be finished is kept, and any other is dropped.
/// So making one must have no effect that the program can see.
pub struct SlowOnce<T> {
    value: OnceLock<T>,
    turn: ReentrantMutex<()>,
}

impl<T> Default for SlowOnce<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> SlowOnce<T> {
    pub const fn new() -> Self {
        Self { value: OnceLock::new(), turn: ReentrantMutex::new(()) }
    }

    pub fn get(&self) -> Option<&T> {
        self.value.get()
    }

    #[inline]
    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        self.value.get().unwrap_or_else(|| self.init(make))
    }

    #[cold]
    fn init(&self, make: impl FnOnce() -> T) -> &T {
        let turn = self.turn.try_lock_for(PATIENCE);
        let _turn = turn.or_else(|| (!dynamic_linker::is_calling_us()).then(|| self.turn.lock()));
        self.value.get().unwrap_or_else(|| {
            let value = make();
            self.value.get_or_init(|| value)
        })
    }
}
