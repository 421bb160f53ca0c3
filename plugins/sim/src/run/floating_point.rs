//! Keeps the host thread's floating-point modes and flags apart from a kernel's.
//!
//! A GPU neither traps because the program called `feenableexcept`, nor flushes subnormals because
//! it was linked with `-ffast-math`.

use std::ffi::c_int;

/// Room for an `fenv_t`.
type Environment = [u64; 8];

/// The C library's `FE_DFL_ENV`.
const DEFAULT: *const Environment = std::ptr::without_provenance(usize::MAX);

#[link(name = "m")]
unsafe extern "C" {
    fn fegetenv(environment: *mut Environment) -> c_int;
    fn fesetenv(environment: *const Environment) -> c_int;
}

pub fn in_default_environment(work: impl FnOnce()) {
    let mut saved = Environment::default();
    // SAFETY: there is room for the environment, and the default one is what Rust's code assumes.
    unsafe {
        fegetenv(&mut saved);
        fesetenv(DEFAULT);
    }
    work();
    // SAFETY: it is the one that this thread had.
    unsafe { fesetenv(&saved) };
}
