//! C's and OpenMP's allocation routines. Every memory space is the heap.

use core::ptr;

use super::{ALIGNMENT, heap};
use crate::controls;

/// An `omp_allocator_handle_t`: a small number if predefined, else its traits.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Allocator(usize);

impl Allocator {
    const LAST_PREDEFINED: usize = 8;
    const CUSTOM: usize = 1 << 16;
    const STOPS_WHEN_FULL: usize = 1 << 15;
    const ALIGNMENT_LOG: usize = 0x3f;

    fn traits(self) -> usize {
        if self.0 & Self::CUSTOM != 0 { self.0 } else { 0 }
    }
}

/// An `omp_alloctrait_t`.
#[repr(C)]
struct Trait {
    key: u32,
    value: usize,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_init_allocator(
    _space: usize,
    count: u32,
    traits: *const Trait,
) -> Allocator {
    const KEY_ALIGNMENT: u32 = 2;
    const KEY_FALLBACK: u32 = 5;
    const ABORT: usize = 13;
    // SAFETY: the caller passes that many traits.
    let traits = (0..count as usize).map(|index| unsafe { &*traits.add(index) });
    Allocator(traits.fold(Allocator::CUSTOM, |handle, each| match (each.key, each.value) {
        (KEY_ALIGNMENT, alignment) => handle | alignment.max(1).trailing_zeros() as usize,
        (KEY_FALLBACK, ABORT) => handle | Allocator::STOPS_WHEN_FULL,
        _ => handle,
    }))
}

/// A handle owns nothing.
#[unsafe(no_mangle)]
extern "C" fn omp_destroy_allocator(_: Allocator) {}

#[unsafe(no_mangle)]
extern "C" fn omp_set_default_allocator(allocator: Allocator) {
    let is_predefined = (1..=Allocator::LAST_PREDEFINED).contains(&allocator.0);
    controls::change(controls::ALLOCATOR, if is_predefined { allocator.0 as u32 - 1 } else { 0 });
}

#[unsafe(no_mangle)]
extern "C" fn omp_get_default_allocator() -> Allocator {
    Allocator(controls::current().get(controls::ALLOCATOR) as usize + 1)
}

#[unsafe(no_mangle)]
extern "C" fn omp_aligned_alloc(alignment: usize, bytes: usize, allocator: Allocator) -> *mut u8 {
    if bytes == 0 {
        return ptr::null_mut();
    }
    let traits = allocator.traits();
    let memory = aligned_alloc(alignment.max(1 << (traits & Allocator::ALIGNMENT_LOG)), bytes);
    if memory.is_null() && traits & Allocator::STOPS_WHEN_FULL != 0 {
        heap::exhausted(bytes);
    }
    memory
}

#[unsafe(no_mangle)]
extern "C" fn omp_alloc(bytes: usize, allocator: Allocator) -> *mut u8 {
    omp_aligned_alloc(ALIGNMENT, bytes, allocator)
}

fn zeroed(count: usize, size: usize, allocate: impl FnOnce(usize) -> *mut u8) -> *mut u8 {
    let bytes = count.saturating_mul(size);
    let memory = allocate(bytes);
    if !memory.is_null() {
        // SAFETY: it has that many bytes.
        unsafe { memory.write_bytes(0, bytes) };
    }
    memory
}

#[unsafe(no_mangle)]
extern "C" fn omp_aligned_calloc(
    alignment: usize,
    count: usize,
    size: usize,
    allocator: Allocator,
) -> *mut u8 {
    zeroed(count, size, |bytes| omp_aligned_alloc(alignment, bytes, allocator))
}

#[unsafe(no_mangle)]
extern "C" fn omp_calloc(count: usize, size: usize, allocator: Allocator) -> *mut u8 {
    omp_aligned_calloc(ALIGNMENT, count, size, allocator)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_realloc(
    old: *mut u8,
    bytes: usize,
    allocator: Allocator,
    _old_allocator: Allocator,
) -> *mut u8 {
    let new = omp_alloc(bytes, allocator);
    // SAFETY: the caller gives up a live block, and the copy fits both.
    unsafe {
        if !old.is_null() && !new.is_null() {
            new.copy_from_nonoverlapping(old, bytes.min(heap::capacity(old)));
        }
        if !new.is_null() || bytes == 0 {
            heap::release(old);
        }
    }
    new
}

#[unsafe(no_mangle)]
unsafe extern "C" fn omp_free(memory: *mut u8, _: Allocator) {
    // SAFETY: the same contract.
    unsafe { heap::release(memory) }
}

#[unsafe(no_mangle)]
extern "C" fn aligned_alloc(alignment: usize, bytes: usize) -> *mut u8 {
    if alignment.is_power_of_two() { heap::allocate(bytes, alignment) } else { ptr::null_mut() }
}

// LLVM can move a block to the stack only while it sees `malloc` and `free` by name.

#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
extern "C" fn malloc(bytes: usize) -> *mut u8 {
    heap::allocate(bytes, ALIGNMENT)
}

#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe extern "C" fn free(memory: *mut u8) {
    // SAFETY: the same contract.
    unsafe { heap::release(memory) }
}

#[unsafe(no_mangle)]
extern "C" fn calloc(count: usize, size: usize) -> *mut u8 {
    zeroed(count, size, |bytes| heap::allocate(bytes, ALIGNMENT))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn realloc(old: *mut u8, bytes: usize) -> *mut u8 {
    // SAFETY: the same contract.
    unsafe { omp_realloc(old, bytes, Allocator(0), Allocator(0)) }
}

// The `allocate` directive and clause, and `uses_allocators`.

#[unsafe(no_mangle)]
extern "C" fn __kmpc_aligned_alloc(
    _thread: i32,
    alignment: usize,
    bytes: usize,
    allocator: Allocator,
) -> *mut u8 {
    let memory = omp_aligned_alloc(alignment, bytes.max(1), allocator);
    if memory.is_null() {
        heap::exhausted(bytes);
    }
    memory
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_alloc(thread: i32, bytes: usize, allocator: Allocator) -> *mut u8 {
    __kmpc_aligned_alloc(thread, ALIGNMENT, bytes, allocator)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __kmpc_free(_thread: i32, memory: *mut u8, _: Allocator) {
    // SAFETY: the same contract.
    unsafe { heap::release(memory) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __kmpc_init_allocator(
    _thread: i32,
    space: usize,
    count: u32,
    traits: *const Trait,
) -> Allocator {
    // SAFETY: the same contract.
    unsafe { omp_init_allocator(space, count, traits) }
}

#[unsafe(no_mangle)]
extern "C" fn __kmpc_destroy_allocator(_thread: i32, _: Allocator) {}
