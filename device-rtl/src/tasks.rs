//! Explicit tasks. The thread that creates a task runs it at once.
//!
//! That satisfies every dependence and leaves nothing to wait for, and a task reduction can work
//! on the original variable.

use core::ffi::c_void;

use crate::controls::{self, Controls};
use crate::memory::stack;
use crate::{Location, arch};

type Routine = extern "C" fn(thread: u32, *mut Task) -> i32;

/// The start of the compiler's record of a task. Its private variables follow.
#[repr(C)]
struct Task {
    shared: *mut u8,
    routine: Routine,
    part: i32,
    destructors: Option<Routine>,
    priority: usize,
}

#[repr(C)]
struct LoopTask {
    task: Task,
    first: u64,
    last: u64,
    step: i64,
    is_last: i32,
}

/// Lies before the record.
#[repr(C, align(16))]
struct Header {
    bytes: usize,
    flags: u32,
    is_running: bool,
    /// The creator's, while the compiler's own code runs the task.
    outer_controls: Controls,
}

const FLAG_FINAL: u32 = 2;
const FLAG_DESTRUCTORS: u32 = 8;

fn header(task: *mut Task) -> *mut Header {
    task.cast::<Header>().wrapping_sub(1)
}

/// # Safety
/// `task` is from `__kmpc_omp_task_alloc`.
unsafe fn begin(task: *mut Task) {
    // SAFETY: the caller's contract.
    let header = unsafe { &mut *header(task) };
    header.is_running = true;
    header.outer_controls = controls::current();
    let is_final = header.outer_controls.get(controls::FINAL) | header.flags & FLAG_FINAL;
    let inner = header.outer_controls.with(controls::EXPLICIT_TASK, 1);
    controls::set(inner.with(controls::FINAL, is_final));
}

/// # Safety
/// `task` has begun, and is the thread's latest allocation. It is gone afterwards.
unsafe fn end(task: *mut Task) {
    // SAFETY: the caller's contract.
    unsafe {
        let header = header(task);
        if (*header).flags & FLAG_DESTRUCTORS != 0
            && let Some(destructors) = (*task).destructors
        {
            destructors(arch::thread(), task);
        }
        controls::set((*header).outer_controls);
        stack::pop(header.cast(), (*header).bytes);
    }
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_omp_task_alloc(
    _: Location,
    _thread: i32,
    flags: u32,
    task_bytes: usize,
    shared_bytes: usize,
    routine: Routine,
) -> *mut Task {
    let task_bytes = task_bytes.next_multiple_of(align_of::<Header>());
    let bytes = size_of::<Header>() + task_bytes + shared_bytes;
    let header = stack::push(bytes).cast::<Header>();
    // SAFETY: the allocation holds the header, the record and the shared variables' addresses.
    unsafe {
        header.write(Header { bytes, flags, is_running: false, outer_controls: Controls::INITIAL });
        let task = header.add(1).cast::<Task>();
        let shared = task.cast::<u8>().add(task_bytes);
        task.write(Task { shared, routine, part: 0, destructors: None, priority: 0 });
        task
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __kmpc_omp_task(_: Location, _thread: i32, task: *mut Task) -> i32 {
    // SAFETY: the compiler passes the task that it has just allocated, or the one that is running.
    unsafe {
        // An untied task submits itself again for each of its parts.
        let is_first_part = !(*header(task)).is_running;
        if is_first_part {
            begin(task);
        }
        ((*task).routine)(arch::thread(), task);
        if is_first_part {
            end(task);
        }
    }
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __kmpc_omp_task_with_deps(
    location: Location,
    thread: i32,
    task: *mut Task,
    _count: i32,
    _dependences: *const c_void,
    _unaliased_count: i32,
    _unaliased: *const c_void,
) -> i32 {
    // SAFETY: the same contract.
    unsafe { __kmpc_omp_task(location, thread, task) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __kmpc_omp_task_begin_if0(_: Location, _thread: i32, task: *mut Task) {
    // SAFETY: the compiler passes the task that it has just allocated.
    unsafe { begin(task) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __kmpc_omp_task_complete_if0(_: Location, _thread: i32, task: *mut Task) {
    // SAFETY: the compiler passes the task that it has just run.
    unsafe { end(task) }
}

/// Copies a `taskloop`'s private variables from its pattern, and says if the copy is the last.
type Duplicate = extern "C" fn(copy: *mut Task, pattern: *mut Task, is_last: i32);

#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe extern "C" fn __kmpc_taskloop_5(
    location: Location,
    thread: i32,
    pattern: *mut Task,
    _condition: i32,
    first: *const u64,
    last: *const u64,
    _step: i64,
    _no_group: i32,
    clause: i32,
    amount: u64,
    is_strict: i32,
    duplicate: Option<Duplicate>,
) {
    const GRAINSIZE: i32 = 1;
    const NUM_TASKS: i32 = 2;

    // SAFETY: the compiler passes a loop's task that it has just allocated, and its bounds. A copy
    // has the pattern's size, and may go on using the pattern's shared variables.
    unsafe {
        let (mut next, end_of_loop) = (*first, (*last).wrapping_add(1));
        let count = end_of_loop.saturating_sub(next);
        let amount = amount.max(1);
        let is_exact = clause == GRAINSIZE && is_strict != 0;
        let tasks = match clause {
            GRAINSIZE if is_exact => count.div_ceil(amount),
            GRAINSIZE => (count / amount).max(1),
            NUM_TASKS => amount,
            _ => 1,
        };
        let bytes = (*header(pattern)).bytes;
        for tasks_left in (1..=tasks.min(count)).rev() {
            let left = end_of_loop - next;
            let length = if is_exact { amount.min(left) } else { left.div_ceil(tasks_left) };
            let copy = stack::push(bytes);
            copy.copy_from_nonoverlapping(header(pattern).cast(), bytes);
            let task = copy.cast::<Header>().add(1).cast::<LoopTask>();
            (*task).first = next;
            next += length;
            (*task).last = next - 1;
            (*task).is_last = (tasks_left == 1).into();
            if let Some(duplicate) = duplicate {
                duplicate(task.cast(), pattern, (*task).is_last);
            }
            __kmpc_omp_task(location, thread, task.cast());
        }
        begin(pattern);
        end(pattern);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __kmpc_taskloop(
    location: Location,
    thread: i32,
    pattern: *mut Task,
    condition: i32,
    first: *const u64,
    last: *const u64,
    step: i64,
    no_group: i32,
    clause: i32,
    amount: u64,
    duplicate: Option<Duplicate>,
) {
    // SAFETY: the same contract.
    unsafe {
        __kmpc_taskloop_5(
            location, thread, pattern, condition, first, last, step, no_group, clause, amount, 0,
            duplicate,
        );
    }
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_task_reduction_get_th_data(
    _thread: i32,
    _group: *mut c_void,
    original: *mut c_void,
) -> *mut c_void {
    original
}

/// Exports the calls that have nothing to do once every task has already run.
macro_rules! already_done {
    ($($name:ident($($parameter:ty),*) $(-> $result:ty)?;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($(_: $parameter),*) $(-> $result)? {
            Default::default()
        }
    )*};
}

type Opaque = *const c_void;

already_done! {
    __kmpc_omp_taskwait(Location, i32) -> i32;
    __kmpc_omp_taskwait_deps_51(Location, i32, i32, Opaque, i32, Opaque, i32);
    __kmpc_omp_wait_deps(Location, i32, i32, Opaque, i32, Opaque);
    __kmpc_omp_taskyield(Location, i32, i32) -> i32;
    __kmpc_omp_reg_task_with_affinity(Location, i32, Opaque, i32, Opaque) -> i32;
    __kmpc_taskgroup(Location, i32);
    __kmpc_end_taskgroup(Location, i32);
    __kmpc_taskred_init(i32, i32, Opaque) -> Opaque;
    __kmpc_taskred_modifier_init(Location, i32, i32, i32, Opaque) -> Opaque;
    __kmpc_task_reduction_modifier_fini(Location, i32, i32);
}
