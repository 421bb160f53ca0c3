//! Where the compiler stage sends a `nowait` construct's task, in place of libomp.
//!
//! The task's code does nothing but make its construct's call. So it is run at once, on trial, and
//! again on one of libomp's helpers if the construct could not be submitted.

use std::ptr::NonNull;

use ferry_process::libomp::{self, Dependence, Location, Task, TaskEntry};
use ferry_terms::error::Error;

use crate::callers::{Trial, with_local};
use crate::the_runtime::runtime;

/// As libomp's, which suits any vector.
const ALIGNMENT: usize = 64;

/// A task's record, and the private and shared data after it.
struct Owned(NonNull<Task>);

// SAFETY: a task is made to run on any thread.
unsafe impl Send for Owned {}

impl Owned {
    fn run(&self, thread: i32) {
        // SAFETY: the compiler's code has filled the task in for its entry.
        unsafe { (self.0.as_ref().entry)(thread, self.0.as_ptr()) };
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the word before it holds what `malloc` gave.
        unsafe { libc::free(self.0.cast::<*mut libc::c_void>().sub(1).read()) }
    }
}

#[unsafe(no_mangle)]
extern "C" fn __ferry_new_task(
    _: Option<&Location>,
    _thread: i32,
    _flags: i32,
    task_bytes: usize,
    shared_bytes: usize,
    entry: TaskEntry,
) -> *mut Task {
    let task_bytes = task_bytes.max(size_of::<Task>()).next_multiple_of(ALIGNMENT);
    // SAFETY: the memory has room for a word, the aligned record, and the shared data after it.
    // `posix_memalign` would take longer than all the rest of a small task.
    unsafe {
        let memory = libc::malloc(ALIGNMENT + task_bytes + shared_bytes);
        if memory.is_null() {
            runtime().program.stop(&Error::new("the host has no memory for a target task"));
        }
        let task = memory.byte_add(ALIGNMENT - memory.addr() % ALIGNMENT).cast::<Task>();
        task.cast::<*mut libc::c_void>().sub(1).write(memory);
        task.write(Task::new(task.byte_add(task_bytes).cast(), entry));
        task
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __ferry_start_task(
    _: Option<&Location>,
    thread: i32,
    task: NonNull<Task>,
) -> i32 {
    let none = std::ptr::null();
    // SAFETY: the compiler's contract.
    unsafe { __ferry_start_task_with_deps(None, thread, task, 0, none, 0, none) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __ferry_start_task_with_deps(
    _: Option<&Location>,
    thread: i32,
    task: NonNull<Task>,
    count: i32,
    list: *const Dependence,
    unaliased_count: i32,
    unaliased: *const Dependence,
) -> i32 {
    let task = Owned(task);
    // SAFETY: the compiler's contract.
    let dependences = || unsafe { Dependence::join([(count, list), (unaliased_count, unaliased)]) };
    let is_on_trial = with_local(|local| {
        local.dependences.clear();
        local.dependences.extend(dependences());
        let is_on_trial = local.is_kept && local.caller.may_chain(&local.dependences);
        local.trial = if is_on_trial { Trial::Open } else { Trial::None };
        is_on_trial
    });
    if is_on_trial {
        task.run(thread);
    }
    with_local(|local| {
        if std::mem::take(&mut local.trial) != Trial::Submitted {
            local.caller.defer(dependences().collect(), move || task.run(libomp::this_thread()));
        }
    });
    0
}
