//! A file with no name on any disk, so nothing is left behind however the process ends.

use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;

use libloading::os::unix::{Library, RTLD_NOW};
use parking_lot::Mutex;
use rustix::fs::{MemfdFlags, memfd_create};

/// The dynamic linker knows a library by its path, so a descriptor stays taken for as long as its
/// image is loaded. One that is closed from inside a `dlclose` goes only when that call ends.
static LINGERING: Mutex<Vec<File>> = Mutex::new(Vec::new());

pub struct MemoryFile(Option<File>);

/// By process id and not `self`, so that a debugger can open it too.
fn path_of(file: &File) -> String {
    format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd())
}

impl MemoryFile {
    pub fn new(bytes: &[u8]) -> std::io::Result<Self> {
        let mut file = File::from(memfd_create("ferry-image", MemfdFlags::CLOEXEC)?);
        file.write_all(bytes)?;
        Ok(Self(Some(file)))
    }

    pub fn path(&self) -> String {
        self.0.as_ref().map(path_of).unwrap_or_default()
    }
}

impl Drop for MemoryFile {
    fn drop(&mut self) {
        let mut files = std::mem::take(&mut *LINGERING.lock());
        files.extend(self.0.take());
        // SAFETY: with RTLD_NOLOAD, no code runs.
        files.retain(|file| unsafe {
            Library::open(Some(path_of(file)), RTLD_NOW | libc::RTLD_NOLOAD).is_ok()
        });
        LINGERING.lock().append(&mut files);
    }
}
