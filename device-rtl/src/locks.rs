//! Locks and `critical`. They exclude every thread of the device, not only those of one team.

use core::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use ferry_contract::HELD_LOCK;

use crate::Location;
use crate::arch::{self, LaneMask};
use crate::failure::{check, stop_with_number};

/// The first bytes of an `omp_lock_t`, or of the variable that names a critical section.
#[repr(transparent)]
pub struct Lock(AtomicU32);

impl Lock {
    pub const fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    pub fn at(word: &AtomicU32) -> &Self {
        // SAFETY: a lock is that word.
        unsafe { &*core::ptr::from_ref(word).cast() }
    }

    fn try_acquire(&self) -> bool {
        arch::forbid_redundant_execution();
        let is_acquired = self.0.load(Relaxed) == 0 && self.0.swap(HELD_LOCK, Relaxed) == 0;
        if is_acquired {
            arch::fence_device();
        }
        is_acquired
    }

    pub fn acquire(&self) {
        acquire(self, || self.try_acquire(), || self.release());
    }

    /// Runs `access` under the lock. Lanes in lock-step may do this together.
    pub fn with<T: Default>(&self, access: impl Fn() -> T) -> T {
        in_turns(core::ptr::from_ref(self).cast(), || {
            self.acquire();
            let result = access();
            self.release();
            result
        })
    }

    pub fn release(&self) {
        arch::forbid_redundant_execution();
        arch::fence_device();
        let was_locked = self.0.swap(0, Relaxed) != 0;
        check!(was_locked);
    }
}

/// Waits until `try_acquire` has the lock.
fn acquire<L>(lock: &L, try_acquire: impl Fn() -> bool, release: impl Fn()) {
    if !arch::IS_LOCK_STEP {
        while !try_acquire() {
            arch::pause();
        }
        return;
    }
    // No lane can leave this loop before all can, so they take their locks together or not at all.
    loop {
        let is_acquired = try_acquire();
        if arch::ballot(LaneMask::MAX, !is_acquired) == 0 {
            return;
        }
        if is_acquired {
            release();
        }
        let is_first = arch::is_first_lane_with(core::ptr::from_ref(lock) as u64);
        if arch::ballot(LaneMask::MAX, !is_first) != 0 {
            let cause = c"lanes that run in lock-step wait for one lock, and none could go on. \
                Set and unset it in the same function, or use `critical`\n";
            stop_with_number(cause, 0);
        }
        arch::pause();
    }
}

// Lanes in lock-step can share a lock only in a loop that holds its whole section, and lets one in
// at a time. The link puts such a loop round each section that it can find.

/// Of the lanes in lock-step that come with one `key`, one at a time runs `section`.
pub fn in_turns<T: Default>(key: *const u8, section: impl Fn() -> T) -> T {
    if !arch::IS_LOCK_STEP {
        return section();
    }
    let mut result = T::default();
    loop {
        let is_mine = start_turn(key);
        if is_mine {
            result = section();
        }
        if end_turn(is_mine) {
            return result;
        }
    }
}

/// Whether it is this lane's turn, of those that want the `lock`.
#[cfg_attr(target_arch = "amdgpu", unsafe(export_name = "__ferry_start_turn"))]
extern "C" fn start_turn(lock: *const u8) -> bool {
    arch::is_first_lane_with(lock as u64)
}

/// Whether the lane may leave the loop. It keeps the optimiser from moving the section out of it.
#[cfg_attr(target_arch = "amdgpu", unsafe(export_name = "__ferry_end_turn"))]
extern "C" fn end_turn(was_mine: bool) -> bool {
    arch::sync_lanes(LaneMask::MAX);
    was_mine
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_critical(_: Location, _thread: i32, name: &Lock) {
    name.acquire();
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_critical_with_hint(_: Location, _thread: i32, name: &Lock, _hint: i32) {
    name.acquire();
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_end_critical(_: Location, _thread: i32, name: &Lock) {
    name.release();
}

#[unsafe(no_mangle)]
extern "C" fn omp_init_lock(lock: &Lock) {
    arch::forbid_redundant_execution();
    lock.0.store(0, Relaxed);
}

#[unsafe(no_mangle)]
extern "C" fn omp_init_lock_with_hint(lock: &Lock, _hint: i32) {
    omp_init_lock(lock);
}

#[unsafe(no_mangle)]
extern "C" fn omp_destroy_lock(_: &Lock) {}

#[unsafe(no_mangle)]
extern "C" fn omp_set_lock(lock: &Lock) {
    lock.acquire();
}

#[unsafe(no_mangle)]
extern "C" fn omp_unset_lock(lock: &Lock) {
    lock.release();
}

#[unsafe(no_mangle)]
extern "C" fn omp_test_lock(lock: &Lock) -> i32 {
    lock.try_acquire().into()
}

/// An `omp_nest_lock_t`: zero, or the owner above the depth.
#[repr(transparent)]
struct NestLock(AtomicU64);

impl NestLock {
    const DEPTH_BITS: u32 = 22;
    const DEPTH: u64 = (1 << Self::DEPTH_BITS) - 1;

    fn this_thread() -> u64 {
        let number = u64::from(arch::block()) * arch::MAX_BLOCK_SIZE as u64;
        (number + u64::from(arch::thread())) << Self::DEPTH_BITS
    }
}

#[unsafe(no_mangle)]
extern "C" fn omp_init_nest_lock(lock: &NestLock) {
    arch::forbid_redundant_execution();
    lock.0.store(0, Relaxed);
}

#[unsafe(no_mangle)]
extern "C" fn omp_init_nest_lock_with_hint(lock: &NestLock, _hint: i32) {
    omp_init_nest_lock(lock);
}

#[unsafe(no_mangle)]
extern "C" fn omp_destroy_nest_lock(_: &NestLock) {}

/// The new depth, or zero if another thread holds the lock.
#[unsafe(no_mangle)]
extern "C" fn omp_test_nest_lock(lock: &NestLock) -> u32 {
    arch::forbid_redundant_execution();
    let owner = NestLock::this_thread();
    match lock.0.compare_exchange(0, owner + 1, Relaxed, Relaxed) {
        Ok(_) => {
            arch::fence_device();
            1
        }
        Err(held) if held & !NestLock::DEPTH == owner => {
            lock.0.store(held + 1, Relaxed);
            (held & NestLock::DEPTH) as u32 + 1
        }
        Err(_) => 0,
    }
}

#[unsafe(no_mangle)]
extern "C" fn omp_set_nest_lock(lock: &NestLock) {
    acquire(lock, || omp_test_nest_lock(lock) != 0, || omp_unset_nest_lock(lock));
}

#[unsafe(no_mangle)]
extern "C" fn omp_unset_nest_lock(lock: &NestLock) {
    arch::forbid_redundant_execution();
    let held = lock.0.load(Relaxed);
    check!(held != 0 && held & !NestLock::DEPTH == NestLock::this_thread());
    arch::fence_device();
    lock.0.store(if held & NestLock::DEPTH == 1 { 0 } else { held - 1 }, Relaxed);
}
