//! Keeps offloading possible while the process exits.
//!
//! The compiler's code unregisters a library by `atexit`, so at an exit that happens before the
//! library's destructor functions have run, and while other threads still use it.

use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use libloading::os::unix::{Library, RTLD_LAZY};
use parking_lot::Mutex;

use crate::fork::this_thread;

/// Far longer than the last steps of an exit usually take.
const PATIENCE: Duration = Duration::from_secs(2);

/// The thread that last unregistered a library, and when.
static LAST_UNREGISTERED: Mutex<Option<(usize, Instant)>> = Mutex::new(None);

static RUNNING_CONSTRUCTS: AtomicUsize = AtomicUsize::new(0);
/// The one that has unregistered the last library on its way out, or zero.
static ENDING_THREAD: AtomicUsize = AtomicUsize::new(0);

/// Whether the handler that is running was called by `exit` itself. If not, its library is being
/// finalised, by `dlclose` or at the very end. glibc has no other way to ask.
pub fn is_the_caller() -> bool {
    nearest_caller(&[c"exit", c"__cxa_finalize"]) == Some(c"exit")
}

pub fn is_under_way() -> bool {
    nearest_caller(&[c"exit"]).is_some()
}

fn nearest_caller<'a>(names: &[&CStr]) -> Option<&'a CStr> {
    let mut frames = [std::ptr::null_mut::<c_void>(); 16];
    // SAFETY: it writes at most that many addresses.
    let depth = unsafe { libc::backtrace(frames.as_mut_ptr(), frames.len() as i32) };
    // A call that never returns may be the last instruction of its function.
    let mut callers =
        frames[..depth as usize].iter().filter_map(|it| name(it.wrapping_byte_sub(1)));
    callers.find(|name| names.contains(name))
}

/// `code` is on this thread's stack of calls, so its library stays loaded.
fn name<'a>(code: *mut c_void) -> Option<&'a CStr> {
    // SAFETY: zeros are a valid `Dl_info`, and its name, where there is one, is a string.
    unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(code, &mut found);
        (!found.dli_sname.is_null()).then(|| CStr::from_ptr(found.dli_sname))
    }
}

/// A later exit handler may close the library, which would no longer tell Ferry.
pub fn keep_loaded(path: &str) {
    // SAFETY: with RTLD_NOLOAD, no code runs. It fails for the program, which cannot be closed.
    let _ =
        unsafe { Library::open(Some(path), RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE) };
}

pub fn note_unregistering() {
    *LAST_UNREGISTERED.lock() = Some((this_thread(), Instant::now()));
}

/// What is left of the exit shuts the drivers down and frees libomp's state, under any thread that
/// uses them. So from here other threads' constructs give way, and those that have begun may finish.
pub fn begin_the_end() {
    ENDING_THREAD.store(this_thread(), SeqCst);
    // One that takes longer is only waiting for its kernel, or is itself what called `exit`.
    let deadline = Instant::now() + PATIENCE / 8;
    while RUNNING_CONSTRUCTS.load(SeqCst) != 0 && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[inline]
pub fn is_ending_on_another_thread() -> bool {
    let thread = ENDING_THREAD.load(SeqCst);
    thread != 0 && thread != this_thread()
}

#[inline]
pub fn as_construct<T>(run: impl FnOnce() -> T) -> T {
    RUNNING_CONSTRUCTS.fetch_add(1, SeqCst);
    if is_ending_on_another_thread() {
        RUNNING_CONSTRUCTS.fetch_sub(1, SeqCst);
        give_way();
        RUNNING_CONSTRUCTS.fetch_add(1, SeqCst);
    }
    let result = run();
    RUNNING_CONSTRUCTS.fetch_sub(1, SeqCst);
    result
}

/// Call it before reporting a failure. The end of an exit takes away libraries and drivers, and a
/// thread that meets that must not replace the program's status with its own.
#[cold]
pub fn give_way() {
    // A child of `fork` may find it locked.
    let last = LAST_UNREGISTERED.try_lock_for(PATIENCE).and_then(|last| *last);
    if let Some((_, when)) = last.filter(|&(thread, _)| thread != this_thread()) {
        std::thread::sleep(PATIENCE.saturating_sub(when.elapsed()));
    }
}
