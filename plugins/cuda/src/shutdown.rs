//! Keeps the driver running until the program's static destructors are done.
//!
//! Exit handlers run newest first. The driver registers its own when it is opened and when it
//! starts, and Ferry starts it late, so it would shut down before the destructor of any object that
//! is older than the first target region. Hence it is opened early, which starts nothing, and the
//! handlers that it registers afterwards wait for one of ours that is as old as the program.

use std::ffi::{c_int, c_void};
use std::sync::{Mutex, Once, PoisonError};

use libloading::Library;

use crate::driver::LIBRARY;

type Handler = unsafe extern "C" fn(usize);

static HELD: Mutex<Vec<(Handler, usize)>> = Mutex::new(Vec::new());

/// Call it before the program's own constructors. Whatever fails here only affects the exit.
pub fn postpone_shutdown() {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        // SAFETY: the driver's constructors are safe to run.
        let Ok(library) = (unsafe { Library::new(LIBRARY) }) else { return };
        std::mem::forget(library);
        // SAFETY: `hold` has the signature of the function that it stands in for, and Ferry's
        // library is never unloaded.
        let replaced = plthook::ObjectFile::open_file(LIBRARY).and_then(|driver| unsafe {
            libc::atexit(run_held);
            driver.replace("__cxa_atexit", hold as *const c_void)
        });
        if let Ok(mut replacement) = replaced {
            replacement.discard();
        }
    });
}

extern "C" fn hold(handler: Handler, argument: usize, _library: usize) -> c_int {
    HELD.lock().unwrap_or_else(PoisonError::into_inner).push((handler, argument));
    0
}

extern "C" fn run_held() {
    let next = || HELD.lock().unwrap_or_else(PoisonError::into_inner).pop();
    while let Some((handler, argument)) = next() {
        // SAFETY: the driver asked for this call.
        unsafe { handler(argument) };
    }
}
