//! Barriers, `flush`, `single`, `masked` and cancellation.

use core::ffi::c_void;

use crate::locks::Lock;
use crate::memory::heap;
use crate::shared::team_local;
use crate::{Location, arch, reduction, team};

#[unsafe(no_mangle)]
extern "C" fn __kmpc_barrier(_: Location, _thread: i32) {
    team::barrier();
}

/// LLVM puts this after each store that it leaves to thread 0 when it makes a kernel SPMD.
#[unsafe(no_mangle)]
extern "C" fn __kmpc_barrier_simple_spmd(_: Location, _thread: i32) {
    if !reduction::has_reduced_teams() {
        arch::sync_block_aligned();
    }
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_syncwarp(lanes: arch::LaneMask) {
    arch::sync_lanes(lanes);
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_flush(_: Location) {
    arch::fence_device();
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_masked(_: Location, _thread: i32, filter: u32) -> i32 {
    (team::worksharing_member().index == filter).into()
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_master(location: Location, thread: i32) -> i32 {
    __kmpc_masked(location, thread, 0)
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_single(location: Location, thread: i32) -> i32 {
    __kmpc_masked(location, thread, 0)
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_end_masked(_: Location, _thread: i32) {}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_end_master(_: Location, _thread: i32) {}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_end_single(_: Location, _thread: i32) {}

team_local! {
    static BROADCAST: *mut *mut u8;
}

/// Lets one team at a time stage values, so that a large league does not fill the heap.
#[unsafe(export_name = "__ferry_broadcast_lock")]
static BROADCAST_LOCK: Lock = Lock::new();

/// No thread can read another's stack, so the values pass through the heap.
#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe extern "C" fn __kmpc_copyprivate(
    _: Location,
    _thread: i32,
    list_bytes: usize,
    list: *mut c_void,
    assign: extern "C" fn(to: *mut c_void, from: *mut c_void),
    is_source: i32,
) {
    // The compiler does not say how large a variable is. None is larger than a thread's stack.
    const ROOM: usize = arch::MAX_STACK_BYTES;
    // A C++ assignment reads its target, and zeros are an empty object of most classes.
    const ZEROED: usize = 1024;

    if team::worksharing_member().count == 1 {
        return;
    }
    if is_source != 0 {
        let count = list_bytes / size_of::<*mut u8>();
        BROADCAST_LOCK.acquire();
        let values = heap::allocate_or_stop(count * ROOM + list_bytes);
        // SAFETY: the allocation holds the values, and then the list of their addresses.
        unsafe {
            let staged = values.add(count * ROOM).cast::<*mut u8>();
            for index in 0..count {
                let value = values.add(index * ROOM);
                value.write_bytes(0, ZEROED);
                staged.add(index).write(value);
            }
            assign(staged.cast(), list);
            BROADCAST.set(staged);
        }
    }
    team::barrier();
    let staged = BROADCAST.get();
    if is_source == 0 {
        assign(list, staged.cast());
    }
    team::barrier();
    if is_source != 0 {
        // SAFETY: the first value starts the allocation, and every thread has its copy.
        unsafe { heap::release(*staged) };
        BROADCAST_LOCK.release();
    }
}

// `cancel-var` is false on a device, so nothing is ever cancelled.

#[unsafe(no_mangle)]
extern "C" fn __kmpc_cancel(_: Location, _thread: i32, _construct: i32) -> i32 {
    0
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_cancellationpoint(_: Location, _thread: i32, _construct: i32) -> i32 {
    0
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_cancel_barrier(_: Location, _thread: i32) -> i32 {
    team::barrier();
    0
}
