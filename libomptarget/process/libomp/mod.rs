//! What Ferry calls in LLVM's host threading library.

mod lookup;
mod thread_ends;

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};
use std::sync::atomic::{AtomicPtr, Ordering};

use self::lookup::functions;
pub use self::thread_ends::keep_helpers_alive;
use ferry_terms::source::Text;

/// libomp's `ident_t`.
#[repr(C)]
pub struct Location {
    reserved: [i32; 4],
    source: *const c_char,
}

// SAFETY: it is never written.
unsafe impl Sync for Location {}

impl Location {
    /// For calls that Ferry makes on its own account.
    pub const UNKNOWN: &Self =
        &Self { reserved: [0, 2, 0, 0], source: c";unknown;unknown;0;0;;".as_ptr() };

    pub fn text(location: Option<&Self>) -> Text {
        // SAFETY: the compiler emits the string as a constant beside the location.
        location.map_or_else(Text::default, |location| unsafe { Text::new(location.source) })
    }
}

/// libomp's `kmp_depend_info_t`.
#[repr(C)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Dependence {
    pub address: usize,
    bytes: usize,
    flags: u8,
}

impl Dependence {
    const READS: u8 = 1;
    const WRITES: u8 = 3;
    const ALL_MEMORY: u8 = 0x80;

    pub fn new(address: usize, writes: bool) -> Self {
        Self { address, bytes: 1, flags: if writes { Self::WRITES } else { Self::READS } }
    }

    /// `mutexinoutset` and `inoutset` count as writes, whose order is one that they allow.
    pub fn writes(&self) -> bool {
        self.flags != Self::READS
    }

    pub fn is_on_all_memory(&self) -> bool {
        self.flags & Self::ALL_MEMORY != 0 || self.address == usize::MAX
    }

    /// # Safety
    /// Each list has its count of entries for as long as the result is used.
    pub unsafe fn join<const N: usize>(
        lists: [(i32, *const Self); N],
    ) -> impl Iterator<Item = Self> {
        let lists = lists.into_iter().filter(|&(count, list)| count > 0 && !list.is_null());
        // SAFETY: the caller's contract.
        let entries = |(count, list)| unsafe { std::slice::from_raw_parts(list, count as usize) };
        lists.flat_map(entries).copied()
    }

    /// # Safety
    /// `objects` has `count` of `omp_depend_t`, each set up by a `depobj` construct.
    pub unsafe fn of_objects(count: usize, objects: *const *const Self) -> Vec<Self> {
        // SAFETY: an object is a list, and the entry before it holds its length.
        let entries = |index| unsafe {
            let list: *const Self = *objects.add(index);
            Self::join([((*list.sub(1)).address as i32, list)])
        };
        (0..count).flat_map(entries).collect()
    }
}

/// libomp's `kmp_task_t`.
#[repr(C)]
pub struct Task {
    shared: *mut c_void,
    pub entry: TaskEntry,
    rest: [usize; 3],
}

impl Task {
    pub fn new(shared: *mut c_void, entry: TaskEntry) -> Self {
        Self { shared, entry, rest: [0; 3] }
    }
}

pub type TaskEntry = unsafe extern "C" fn(i32, *mut Task) -> i32;

const TIED: i32 = 1;

pub type RegionBody = unsafe extern "C" fn(*mut i32, *mut i32, *mut c_void);

functions! {
    pub safe fn omp_get_default_device() -> c_int;
    pub safe fn omp_get_wtime() -> f64;
    pub safe fn omp_get_level() -> c_int;
    pub safe fn omp_get_thread_num() -> c_int;
    pub safe fn omp_get_num_threads() -> c_int;
    pub safe fn omp_get_max_threads() -> c_int;
    pub safe fn omp_get_team_num() -> c_int;
    pub safe fn omp_get_num_teams() -> c_int;
    pub safe fn kmp_get_stacksize_s() -> usize;
    pub safe fn omp_pause_resource(kind: c_int, device: c_int) -> c_int;

    safe fn __kmpc_global_thread_num(location: &Location) -> i32;
    safe fn __kmpc_barrier(location: &Location, thread: i32);
    unsafe fn __kmpc_push_num_threads(location: &Location, thread: i32, count: i32);
    unsafe fn __kmpc_set_thread_limit(location: &Location, thread: i32, limit: i32);
    unsafe fn __kmpc_omp_wait_deps(
        location: &Location,
        thread: i32,
        count: i32,
        list: *mut Dependence,
        unaliased_count: i32,
        unaliased: *mut Dependence,
    );
    unsafe fn __kmpc_omp_target_task_alloc(
        location: &Location,
        thread: i32,
        flags: i32,
        task_bytes: usize,
        shared_bytes: usize,
        entry: TaskEntry,
        device: i64,
    ) -> *mut Task;
    unsafe fn __kmpc_omp_task_alloc(
        location: &Location,
        thread: i32,
        flags: i32,
        task_bytes: usize,
        shared_bytes: usize,
        entry: TaskEntry,
    ) -> *mut Task;
    unsafe fn __kmpc_omp_task_with_deps(
        location: &Location,
        thread: i32,
        task: *mut Task,
        count: i32,
        list: *mut Dependence,
        unaliased_count: i32,
        unaliased: *mut Dependence,
    ) -> i32;
}

/// Returns when the sibling tasks that `dependences` name have finished.
pub fn wait_for(mut dependences: Vec<Dependence>) {
    if dependences.is_empty() {
        return;
    }
    let thread = this_thread();
    let (count, list) = (dependences.len() as i32, dependences.as_mut_ptr());
    // SAFETY: the list has `count` entries, which libomp may change.
    unsafe { __kmpc_omp_wait_deps(Location::UNKNOWN, thread, count, list, 0, std::ptr::null_mut()) }
}

/// Whether the sibling tasks that `dependences` name have finished. It never waits.
///
/// libomp runs an included task at once if it can, and otherwise leaves it for later. So this one
/// does nothing but tell which it was.
pub fn are_met(dependences: &mut [Dependence]) -> bool {
    thread_local!(static LAST_RUN: Cell<usize> = const { Cell::new(0) });
    extern "C" fn run(_thread: i32, task: *mut Task) -> i32 {
        LAST_RUN.set(task as usize);
        0
    }
    const INCLUDED: i32 = 4;
    let (here, none) = (Location::UNKNOWN, std::ptr::null_mut());
    let thread = this_thread();
    let (count, list) = (dependences.len() as i32, dependences.as_mut_ptr());
    LAST_RUN.set(0);
    // SAFETY: the task is new, and libomp has read the list by the time it returns.
    unsafe {
        let task = __kmpc_omp_task_alloc(here, thread, TIED | INCLUDED, size_of::<Task>(), 0, run);
        __kmpc_omp_task_with_deps(here, thread, task, count, list, 0, none);
        LAST_RUN.get() == task as usize
    }
}

pub fn this_thread() -> i32 {
    __kmpc_global_thread_num(Location::UNKNOWN)
}

pub fn barrier() {
    __kmpc_barrier(Location::UNKNOWN, this_thread());
}

/// Runs `work` as a deferred target task, a child of the current task.
pub fn defer<W: FnOnce() + Send + 'static>(mut dependences: Vec<Dependence>, work: W) {
    // The work is handed over atomically, as ThreadSanitizer cannot see libomp's own ordering.
    unsafe extern "C" fn run<W: FnOnce()>(_thread: i32, task: *mut Task) -> i32 {
        // SAFETY: `defer` stored it, and libomp runs a task once.
        let work = unsafe {
            Box::<W>::from_raw(AtomicPtr::from_ptr((*task).shared.cast()).load(Ordering::Acquire))
        };
        work();
        0
    }
    let (here, none) = (Location::UNKNOWN, std::ptr::null_mut());
    let thread = this_thread();
    let (count, list) = (dependences.len() as i32, dependences.as_mut_ptr());
    let (task_bytes, shared_bytes) = (size_of::<Task>(), size_of::<*mut W>());
    // SAFETY: libomp gives `shared` that many bytes, aligned for a pointer, and has read the list
    // by the time it returns.
    unsafe {
        let task = __kmpc_omp_target_task_alloc(
            here,
            thread,
            TIED,
            task_bytes,
            shared_bytes,
            run::<W>,
            -1,
        );
        let work = Box::into_raw(Box::new(work));
        AtomicPtr::from_ptr((*task).shared.cast()).store(work, Ordering::Release);
        __kmpc_omp_task_with_deps(here, thread, task, count, list, 0, none);
    }
}

/// Runs a parallel region, in which `omp_get_thread_limit` gives `limit`.
///
/// # Safety
/// Any number of threads may call `body` with `argument` at once.
pub unsafe fn fork(threads: i32, limit: Option<i32>, body: RegionBody, argument: *mut c_void) {
    type Region = (Option<i32>, RegionBody, *mut c_void);
    unsafe extern "C" fn run(thread: *mut i32, member: *mut i32, region: *mut c_void) {
        // SAFETY: `fork` passed the region, and waits for its end.
        unsafe {
            let (limit, body, argument) = *region.cast::<Region>();
            limit.inspect(|&limit| __kmpc_set_thread_limit(Location::UNKNOWN, *thread, limit));
            body(thread, member, argument);
        }
    }
    let thread = this_thread();
    let region: Region = (limit, body, argument);
    // SAFETY: `run` takes the one argument that is passed.
    unsafe {
        __kmpc_push_num_threads(Location::UNKNOWN, thread, threads.min(limit.unwrap_or(threads)));
        let fork_call: unsafe extern "C" fn(&Location, i32, RegionBody, ...) =
            lookup::function!(__kmpc_fork_call);
        fork_call(Location::UNKNOWN, 1, run, &raw const region);
    }
}
