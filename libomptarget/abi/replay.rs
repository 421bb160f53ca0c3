//! What `ferry replay` calls.

use std::ffi::{CStr, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;

use ferry_process::own_file;
use ferry_runtime::Replayed;
use ferry_terms::settings::Settings;

use crate::the_runtime::runtime;

/// Gives the exit status, or -1 if another process should try.
#[unsafe(no_mangle)]
unsafe extern "C" fn __ferry_replay(file: *const c_char, teams: u32, threads: u32) -> c_int {
    let runtime = runtime();
    // SAFETY: the caller passes a string, which names a recording that the user trusts.
    let replayed = unsafe {
        let file = OsStr::from_bytes(CStr::from_ptr(file).to_bytes());
        let settings = Settings::from_environment(own_file::folder());
        ferry_runtime::replay(runtime, settings, file.as_ref(), [teams, threads])
    };
    match replayed {
        Ok(Replayed::AsRecorded) => 0,
        Ok(Replayed::Wrongly) => 1,
        Ok(Replayed::NoRoom) => -1,
        Err(error) => runtime.program.stop(&error),
    }
}
