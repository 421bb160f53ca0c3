//! Keeps track of the threads, for their stacks.

use std::ffi::{c_int, c_void};
use std::ops::Range;
use std::sync::atomic::{AtomicIsize, Ordering::SeqCst};
use std::sync::{LazyLock, OnceLock};

use libc::{pthread_attr_t, pthread_t};

use crate::callers::{self, Caller};
use crate::glibc;
use crate::reach::REACH;

/// `pthread_exit` unwinds through it.
type Routine = unsafe extern "C-unwind" fn(*mut c_void) -> *mut c_void;

/// The threads of OpenMP, of drivers and of Ferry, which run none of the program's code unasked.
static SERVANTS: AtomicIsize = AtomicIsize::new(0);

#[derive(Default)]
struct Thread {
    stack_end: Option<usize>,
    is_servant: bool,
}

/// Holds each known thread's [`Thread`].
static KEY: LazyLock<libc::pthread_key_t> = LazyLock::new(|| {
    unsafe extern "C" fn end(thread: *mut c_void) {
        // SAFETY: `this_thread` made it.
        let thread = unsafe { Box::from_raw(thread.cast::<Thread>()) };
        // glibc is about to drop the stack's pages.
        thread.stack_end.inspect(|&end| REACH.with(|reach| reach.remove_stack(end)));
        SERVANTS.fetch_sub(thread.is_servant.into(), SeqCst);
    }
    let mut key = 0;
    // SAFETY: Ferry's library is never unloaded.
    unsafe { libc::pthread_key_create(&mut key, Some(end)) };
    key
});

fn with_this_thread(act: impl FnOnce(&mut Thread)) {
    // SAFETY: the key holds null or this thread's own record.
    unsafe {
        let mut thread = libc::pthread_getspecific(*KEY).cast::<Thread>();
        if thread.is_null() {
            thread = Box::into_raw(Box::default());
            libc::pthread_setspecific(*KEY, thread.cast());
        }
        act(&mut *thread);
    }
}

fn this_stack() -> Option<Range<usize>> {
    let (mut start, mut bytes) = (std::ptr::null_mut(), 0);
    // SAFETY: the attributes are used only once they have been filled in.
    unsafe {
        let mut attributes = std::mem::zeroed();
        (libc::pthread_getattr_np(libc::pthread_self(), &mut attributes) == 0).then_some(())?;
        libc::pthread_attr_getstack(&attributes, &mut start, &mut bytes);
        libc::pthread_attr_destroy(&mut attributes);
    }
    Some(start.addr()..start.addr() + bytes)
}

pub fn note_this_thread() {
    with_this_thread(|thread| {
        if thread.stack_end.is_none()
            && let Some(stack) = this_stack()
        {
            thread.stack_end = Some(stack.end);
            REACH.with(|reach| reach.add_stack(stack));
        }
    });
}

/// Whether this is the program's only thread of its own.
pub fn is_alone() -> bool {
    let mut is_servant = false;
    with_this_thread(|thread| is_servant = thread.is_servant);
    let count = std::fs::read_dir("/proc/self/task").map_or(0, Iterator::count);
    !is_servant && count as isize == 1 + SERVANTS.load(SeqCst)
}

struct Start {
    routine: Routine,
    argument: *mut c_void,
    creator: Caller,
}

fn is_servant(creator: Caller) -> bool {
    matches!(creator, Caller::OpenMp | Caller::Runtime)
}

unsafe extern "C-unwind" fn run(start: *mut c_void) -> *mut c_void {
    // SAFETY: `create_thread` made it.
    let Start { routine, argument, creator } = *unsafe { Box::from_raw(start.cast::<Start>()) };
    with_this_thread(|thread| thread.is_servant = is_servant(creator));
    if creator != Caller::Runtime {
        note_this_thread();
    }
    // SAFETY: the creator asked for this call.
    unsafe { routine(argument) }
}

/// # Safety
/// As for `pthread_create`.
pub unsafe fn create_thread(
    thread: *mut pthread_t,
    attributes: *const pthread_attr_t,
    (routine, argument): (Routine, *mut c_void),
    caller: usize,
) -> c_int {
    type Create =
        unsafe extern "C" fn(*mut pthread_t, *const pthread_attr_t, Routine, *mut Start) -> c_int;
    static GLIBCS: OnceLock<Create> = OnceLock::new();
    let creator = callers::at(caller);
    let start = Box::into_raw(Box::new(Start { routine, argument, creator }));
    // SAFETY: the same contract, and only the new thread takes `start`.
    unsafe {
        let status = glibc::find(&GLIBCS, c"pthread_create")(thread, attributes, run, start);
        match status {
            0 => _ = SERVANTS.fetch_add(is_servant(creator).into(), SeqCst),
            _ => drop(Box::from_raw(start)),
        }
        status
    }
}
