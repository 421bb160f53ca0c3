//! What the host writes into an image.

use core::cell::UnsafeCell;

/// A variable in the device's global memory that the host writes before any kernel runs.
#[repr(transparent)]
pub struct FromHost<T>(UnsafeCell<T>);

// SAFETY: kernels only read it.
unsafe impl<T> Sync for FromHost<T> {}

impl<T> FromHost<T> {
    pub const fn new(unset: T) -> Self {
        Self(UnsafeCell::new(unset))
    }

    pub fn get(&self) -> &T {
        // SAFETY: nothing writes it while a kernel runs.
        unsafe { &*self.0.get() }
    }
}
