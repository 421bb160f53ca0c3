//! Places and variables as text that outlives their library. Each is read only once.

use std::ffi::CStr;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

/// By the address of a string, a kernel or a call.
#[derive(Default)]
pub struct Names(Mutex<FxHashMap<usize, Option<Arc<str>>>>);

impl Names {
    /// `read` may need the dynamic linker's lock, so it runs without ours.
    pub fn remembered(
        &self,
        address: usize,
        read: impl FnOnce() -> Option<String>,
    ) -> Option<Arc<str>> {
        let known = self.0.lock().get(&address).cloned();
        known.unwrap_or_else(|| {
            let text = read().map(Arc::from);
            self.0.lock().insert(address, text.clone());
            text
        })
    }

    pub fn forget(&self) {
        self.0.lock().clear();
    }
}

/// The return address of the program's call into Ferry, or zero.
pub fn caller() -> usize {
    unsafe extern "C" {
        // The linker puts these around this library's code.
        static __ehdr_start: u8;
        static __etext: u8;
    }
    let ours = &raw const __ehdr_start as usize..&raw const __etext as usize;
    let mut frames = [0usize; 24];
    // SAFETY: there is room for that many pointers.
    let count = unsafe { libc::backtrace(frames.as_mut_ptr().cast(), frames.len() as i32) };
    // A sanitizer's own `backtrace` may come first.
    let frames = frames[..count as usize].iter().skip_while(|frame| !ours.contains(frame));
    frames.copied().find(|frame| !ours.contains(frame)).unwrap_or(0)
}

/// As `addr2line` takes them.
pub fn file_and_offset(address: usize) -> Option<String> {
    // SAFETY: zeros are a valid `Dl_info`, and its name, where there is one, is a string.
    let (file, start) = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(address as *const _, &mut info);
        (CStr::from_ptr(info.dli_fname.as_ref()?).to_string_lossy(), info.dli_fbase as usize)
    };
    Some(format!("{}+{:#x}", Path::new(&*file).file_name()?.display(), address - start))
}
