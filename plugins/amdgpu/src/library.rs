//! Finds HIP's library.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ferry_plugin_api::{Error, ErrorKind, Result};
use libloading::os::unix::{Library, RTLD_LAZY};

/// Only a development package has the name without a version.
const NAMES: [&str; 3] = ["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"];

const USUAL_ROOT: &str = "/opt/rocm";

/// The library, and the name by which it was opened. It is never closed, since its threads and exit
/// handlers outlive any user of it.
pub fn open() -> Result<&'static (Library, PathBuf)> {
    static OPENED: OnceLock<Result<(Library, PathBuf)>> = OnceLock::new();
    OPENED.get_or_init(search).as_ref().map_err(Error::clone)
}

fn search() -> Result<(Library, PathBuf)> {
    let chosen = std::env::var_os("ROCM_PATH").filter(|root| !root.is_empty()).map(PathBuf::from);
    let lib = |root: &Path| root.join("lib");
    // A program that uses HIP itself must share that copy, or its streams would mean nothing to us.
    let places = [
        (Some(PathBuf::new()), libc::RTLD_NOLOAD),
        (chosen.as_deref().map(lib), 0),
        (Some(PathBuf::new()), 0),
        (Some(lib(USUAL_ROOT.as_ref())), 0),
    ];
    for (folder, flags) in places {
        for path in folder.iter().flat_map(|folder| NAMES.map(|name| folder.join(name))) {
            // SAFETY: HIP's constructors are safe to run.
            let error = match unsafe { Library::open(Some(&path), RTLD_LAZY | flags) } {
                Ok(library) => return Ok((library, path)),
                Err(error) => error,
            };
            // The loader's message starts with the file that it could not find or use.
            let cause = std::error::Error::source(&error).unwrap_or(&error).to_string();
            let is_absent = cause.starts_with(&format!("{}: cannot open", path.display()));
            if flags == 0 && !is_absent {
                let message = format!("AMD's {} cannot be loaded ({cause})", path.display());
                return Err(Error::new(ErrorKind::Unavailable, message));
            }
        }
    }
    let in_chosen = chosen.map(|root| format!("in {}, ", lib(&root).display()));
    let message = format!(
        "AMD's ROCm was not found (no libamdhip64.so.7, .6 or .5 {}on the loader's path or in \
         {USUAL_ROOT}/lib; ROCM_PATH names its folder)",
        in_chosen.unwrap_or_default()
    );
    Err(Error::new(ErrorKind::Unavailable, message))
}
