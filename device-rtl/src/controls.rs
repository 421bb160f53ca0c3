//! The control variables that belong to a task.
//!
//! They fit one word for each thread, which is zero until a program changes one, so a kernel that
//! changes none has no such word after optimisation. A region or task inherits the word, and puts
//! it back when it ends.

use crate::arch;
use crate::shared::{PerThread, team_local};

team_local! {
    static CONTROLS: PerThread<Controls>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Controls(u64);

#[derive(Clone, Copy)]
pub struct Field {
    shift: u32,
    bits: u32,
}

impl Field {
    const fn then(self, bits: u32) -> Self {
        Self { shift: self.shift + self.bits, bits }
    }

    const fn max(self) -> u32 {
        (1 << self.bits) - 1
    }
}

/// `nthreads-var`; zero for all that the team has.
const THREADS: Field = Field { shift: 0, bits: 11 };
/// Set if `max-active-levels-var` is zero.
const NO_ACTIVE_LEVELS: Field = THREADS.then(1);
/// `omp_sched_t`, less one.
const SCHEDULE: Field = NO_ACTIVE_LEVELS.then(2);
const MONOTONIC: Field = SCHEDULE.then(1);
/// A predefined `omp_allocator_handle_t`, less one.
pub const ALLOCATOR: Field = MONOTONIC.then(3);
pub const EXPLICIT_TASK: Field = ALLOCATOR.then(1);
pub const FINAL: Field = EXPLICIT_TASK.then(1);
const CHUNK: Field = FINAL.then(31);
const _: () = assert!(CHUNK.shift + CHUNK.bits <= u64::BITS);

const SCHEDULE_MONOTONIC: u32 = 1 << 31;

impl Controls {
    pub const INITIAL: Self = Self(0);

    pub fn get(self, field: Field) -> u32 {
        (self.0 >> field.shift) as u32 & field.max()
    }

    /// A value too large for the field becomes the largest that fits.
    pub fn with(self, field: Field, value: u32) -> Self {
        let placed = |bits: u32| u64::from(bits) << field.shift;
        Self(self.0 & !placed(field.max()) | placed(value.min(field.max())))
    }

    pub fn in_explicit_task(self) -> bool {
        self.get(EXPLICIT_TASK) != 0
    }

    /// What the threads of a parallel region start with.
    pub fn inherited(self) -> Self {
        self.with(EXPLICIT_TASK, 0).with(FINAL, 0)
    }

    pub fn allows_active_region(self) -> bool {
        self.get(NO_ACTIVE_LEVELS) == 0
    }

    pub fn requested_threads(self) -> Option<u32> {
        Some(self.get(THREADS)).filter(|&threads| threads != 0)
    }

    /// `run-sched-var`: an `omp_sched_t` without its modifier, and a chunk size or zero.
    pub fn schedule(self) -> (u32, u32) {
        (self.get(SCHEDULE) + 1, self.get(CHUNK))
    }
}

pub fn current() -> Controls {
    CONTROLS.mine()
}

pub fn of(thread: u32) -> Controls {
    CONTROLS.of(thread)
}

pub fn set(controls: Controls) {
    CONTROLS.set_mine(controls);
}

/// Runs a region's or a task's body with control variables of its own.
pub fn scoped(change: impl FnOnce(Controls) -> Controls, body: impl FnOnce()) {
    let outer = current();
    set(change(outer));
    body();
    set(outer);
}

pub fn change(field: Field, value: u32) {
    arch::forbid_redundant_execution();
    set(current().with(field, value));
}

#[unsafe(no_mangle)]
extern "C" fn omp_set_num_threads(threads: i32) {
    change(THREADS, threads.max(1) as u32);
}

#[unsafe(no_mangle)]
extern "C" fn omp_set_max_active_levels(levels: i32) {
    if levels >= 0 {
        change(NO_ACTIVE_LEVELS, (levels == 0).into());
    }
}

#[unsafe(no_mangle)]
extern "C" fn omp_get_max_active_levels() -> i32 {
    current().allows_active_region().into()
}

#[unsafe(no_mangle)]
extern "C" fn omp_set_nested(nested: i32) {
    if nested != 0 {
        change(NO_ACTIVE_LEVELS, 0);
    }
}

/// OpenMP lets this do nothing where the number of threads is not adjusted.
#[unsafe(no_mangle)]
extern "C" fn omp_set_dynamic(_dynamic: i32) {}

#[unsafe(no_mangle)]
extern "C" fn omp_set_schedule(kind: u32, chunk: i32) {
    change(SCHEDULE, (kind & !SCHEDULE_MONOTONIC).saturating_sub(1));
    change(MONOTONIC, kind & SCHEDULE_MONOTONIC);
    change(CHUNK, chunk.max(0) as u32);
}

#[unsafe(no_mangle)]
extern "C" fn omp_get_schedule(kind: &mut u32, chunk: &mut u32) {
    let controls = current();
    (*kind, *chunk) = controls.schedule();
    *kind |= controls.get(MONOTONIC) * SCHEDULE_MONOTONIC;
}

#[unsafe(no_mangle)]
extern "C" fn omp_in_final() -> u32 {
    current().get(FINAL)
}

#[unsafe(no_mangle)]
extern "C" fn omp_in_explicit_task() -> u32 {
    current().get(EXPLICIT_TASK)
}
