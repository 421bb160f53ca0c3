//! Where this library is.

use std::path::PathBuf;
use std::sync::OnceLock;

use crate::dynamic_linker::file_of;

static FILE: OnceLock<PathBuf> = OnceLock::new();

/// Asking takes the dynamic linker's lock. Later, a constructor might hold that and wait for us.
#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOADING: extern "C" fn() = remember;

extern "C" fn remember() {
    let file = file_of(remember as *const () as usize);
    FILE.get_or_init(|| file.and_then(|it| std::path::absolute(it).ok()).unwrap_or_default());
}

/// The program may have reached the file by a link.
pub fn folder() -> PathBuf {
    let file = FILE.get().and_then(|file| file.canonicalize().ok());
    file.and_then(|it| Some(it.parent()?.into())).unwrap_or_default()
}
