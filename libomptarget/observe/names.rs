//! Places and variables as text that outlives their library. Each is read only once.

use std::ffi::CStr;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::ScopeKind;
use crate::entries::REGISTRY;
use crate::source::{self, Text};

#[derive(Default)]
struct Known {
    unloaded_libraries: u32,
    /// By the address of a string, a kernel or a call.
    texts: FxHashMap<usize, Option<Arc<str>>>,
}

static KNOWN: Mutex<Option<Known>> = Mutex::new(None);

/// `read` may need the dynamic linker's lock, so it runs without ours.
fn remembered(address: usize, read: impl FnOnce() -> Option<String>) -> Option<Arc<str>> {
    let unloaded_libraries = source::unloaded_libraries();
    if let Some(known) = KNOWN.lock().as_ref()
        && known.unloaded_libraries == unloaded_libraries
        && let Some(text) = known.texts.get(&address)
    {
        return text.clone();
    }
    let text = read().map(Arc::from);
    let mut known = KNOWN.lock();
    known.take_if(|known| known.unloaded_libraries != unloaded_libraries);
    let fresh = || Known { unloaded_libraries, ..Known::default() };
    known.get_or_insert_with(fresh).texts.insert(address, text.clone());
    text
}

pub fn variable(name: Text) -> Option<Arc<str>> {
    remembered(name.identity(), || name.expression())
}

pub fn place(kind: ScopeKind, source: Text) -> Arc<str> {
    let known = match kind {
        ScopeKind::Routine(name) => return name.into(),
        _ => remembered(source.identity(), || source.line()),
    };
    let without_debug_information = || match kind {
        ScopeKind::Kernel(address) => remembered(address, || {
            REGISTRY.find_kernel(address).map(|(_, name)| source::describe_kernel(&name))
        }),
        _ => {
            let address = caller();
            remembered(address, || file_and_offset(address))
        }
    };
    known.or_else(without_debug_information).unwrap_or_else(|| "an unknown place".into())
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
fn file_and_offset(address: usize) -> Option<String> {
    // SAFETY: zeros are a valid `Dl_info`, and its name, where there is one, is a string.
    let (file, start) = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(address as *const _, &mut info);
        (CStr::from_ptr(info.dli_fname.as_ref()?).to_string_lossy(), info.dli_fbase as usize)
    };
    Some(format!("{}+{:#x}", Path::new(&*file).file_name()?.display(), address - start))
}
