//! `#pragma omp error at(execution)`.

use core::ffi::c_char;

use super::c::output;
use crate::failure::{Argument, stop};
use crate::{Location, team};

#[unsafe(no_mangle)]
unsafe extern "C" fn __kmpc_error(location: Location, severity: i32, message: *const c_char) {
    const WARNING: i32 = 1;
    let message = if message.is_null() { c"error directive".as_ptr() } else { message };
    // SAFETY: the compiler passes a location, and both texts are C strings.
    unsafe {
        let place = (*location).text;
        if severity != WARNING {
            stop(c"%s (at %s)\n".as_ptr(), message as Argument, place as Argument, 0);
        }
        if !team::is_redundant() {
            output::warn(c"omptarget device warning: %s (at %s)\n", &[message, place]);
        }
    }
}
