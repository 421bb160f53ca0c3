//! The exported C functions. Each decodes its arguments, calls inward, and encodes the result.
//!
//! - Every `#[no_mangle]` function here is exported under the version `VERS1.0`.
//! - Their contract is the compiler's, or the OpenMP specification's: pointers are null or valid
//!   for what the other arguments say. That is what each `unsafe` block here relies on.
//! - A construct that fails stops the program, because the host's data may be stale. A routine
//!   that fails says why and returns its failure value.
//! - No panic unwinds out: [`observe::route_logs_and_panics`] stops the program first.

mod constructs;
mod host_kernels;
mod interop;
mod items;
mod memory;
mod older;
mod pause;
mod queries;
mod rect;
mod registration;
mod strided;
mod unsupported;

use std::ffi::c_int;

use crate::error::Result;
use crate::observe;

const SUCCESS: c_int = 0;
const FAILURE: c_int = -1;

/// Runs the body of a routine that the program calls by `name`.
#[inline]
fn routine<T>(name: &str, on_failure: T, body: impl FnOnce() -> Result<T>) -> T {
    body().unwrap_or_else(|error| {
        crate::runtime::exit::give_way();
        let error = error.at(name);
        if error.is_fatal() {
            observe::stop(&error);
        }
        observe::error(&error);
        on_failure
    })
}

/// The same, for one that returns zero on success.
fn status(name: &str, body: impl FnOnce() -> Result<()>) -> c_int {
    routine(name, FAILURE, || body().map(|()| SUCCESS))
}
