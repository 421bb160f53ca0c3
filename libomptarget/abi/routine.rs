//! How a routine that the program calls reports a failure.

use std::ffi::c_int;

use ferry_process::{exit, report};
use ferry_terms::error::Result;

use crate::the_runtime::runtime;

pub const SUCCESS: c_int = 0;
pub const FAILURE: c_int = -1;

/// Runs the body of a routine that the program calls by `name`.
#[inline]
pub fn routine<T>(name: &str, on_failure: T, body: impl FnOnce() -> Result<T>) -> T {
    body().unwrap_or_else(|error| {
        let error = error.at(name);
        if error.is_fatal() {
            runtime().program.stop(&error);
        }
        exit::give_way();
        report::error(&error);
        on_failure
    })
}

/// The same, for one that returns zero on success.
pub fn status(name: &str, body: impl FnOnce() -> Result<()>) -> c_int {
    routine(name, FAILURE, || body().map(|()| SUCCESS))
}
