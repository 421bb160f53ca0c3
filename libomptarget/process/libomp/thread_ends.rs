//! Keeps libomp's helper threads alive when one of the program's threads ends.
//!
//! libomp shuts them down at the end of any thread that has called it, and the next `nowait`
//! construct then crashes. So once they exist, libomp is not told of such an end. It keeps its record
//! of the thread, and the thread's team goes back to its pool.

use std::cell::Cell;
use std::ffi::{c_int, c_uint, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use super::lookup::{NAMES, functions};

type Destructor = unsafe extern "C" fn(*mut c_void);
type Start = extern "C" fn(*mut c_void) -> *mut c_void;

static HAS_HELPERS: AtomicBool = AtomicBool::new(false);
static LIBOMPS_DESTRUCTOR: OnceLock<Destructor> = OnceLock::new();

thread_local!(static IS_LIBOMPS: Cell<bool> = const { Cell::new(false) });

functions! {
    safe fn omp_set_num_threads(count: c_int);
    unsafe fn __kmpc_global_thread_num(location: usize) -> i32;
    unsafe fn __kmpc_omp_taskwait(location: usize, thread: i32) -> i32;
}

/// It has no effect on a libomp that has started already.
pub fn keep_helpers_alive() {
    let Some(libomp) = NAMES.iter().find_map(|name| plthook::ObjectFile::open_file(name).ok())
    else {
        return;
    };
    for (name, function) in [
        ("pthread_create", create_thread as *const c_void),
        ("sem_init", create_semaphore as *const c_void),
        ("pthread_key_create", create_key as *const c_void),
    ] {
        // SAFETY: each has the signature of the one that it stands in for, and Ferry is never unloaded.
        let Ok(mut replacement) = (unsafe { libomp.replace(name, function) }) else { return };
        replacement.discard();
    }
}

unsafe extern "C" fn create_thread(
    thread: *mut libc::pthread_t,
    attributes: *const libc::pthread_attr_t,
    start: Start,
    argument: *mut c_void,
) -> c_int {
    extern "C" fn begin(both: *mut c_void) -> *mut c_void {
        // SAFETY: it is the box from below.
        let (start, argument) = *unsafe { Box::from_raw(both.cast::<(Start, *mut c_void)>()) };
        IS_LIBOMPS.set(true);
        start(argument)
    }
    let both = Box::into_raw(Box::new((start, argument)));
    // SAFETY: libomp's contract. It stops the program if this fails.
    unsafe { libc::pthread_create(thread, attributes, begin, both.cast()) }
}

/// libomp has one, for its helpers to sleep on.
unsafe extern "C" fn create_semaphore(
    semaphore: *mut libc::sem_t,
    is_shared: c_int,
    value: c_uint,
) -> c_int {
    HAS_HELPERS.store(true, Ordering::SeqCst);
    // SAFETY: libomp's contract.
    unsafe { libc::sem_init(semaphore, is_shared, value) }
}

/// libomp has one, by which it hears of a thread's end.
unsafe extern "C" fn create_key(
    key: *mut libc::pthread_key_t,
    destructor: Option<Destructor>,
) -> c_int {
    let ours = destructor.map(|theirs| {
        LIBOMPS_DESTRUCTOR.get_or_init(|| theirs);
        end_thread as Destructor
    });
    // SAFETY: libomp's contract.
    unsafe { libc::pthread_key_create(key, ours) }
}

unsafe extern "C" fn end_thread(value: *mut c_void) {
    // SAFETY: the value is libomp's own, and both of its functions take a null location.
    unsafe {
        if IS_LIBOMPS.get() || !HAS_HELPERS.load(Ordering::SeqCst) {
            LIBOMPS_DESTRUCTOR.get().inspect(|destructor| destructor(value));
        } else {
            __kmpc_omp_taskwait(0, __kmpc_global_thread_num(0));
            omp_set_num_threads(1);
        }
    }
}
