//! What the compiler stage turns `malloc` and its like into, in a program that requires unified shared
//! memory. Each has one more parameter, for the address that it was called from.

use std::ffi::{CStr, c_int, c_void};

use ferry_process::pages::PAGE_BYTES;
use ferry_terms::error::Error;
use ferry_unified::heap::{self, ALIGNMENT, Request};

use crate::the_runtime::runtime;

#[unsafe(no_mangle)]
extern "C" fn __ferry_malloc(bytes: usize, caller: usize) -> *mut u8 {
    heap::allocate(Request::of(bytes), caller)
}

#[unsafe(no_mangle)]
extern "C" fn __ferry_calloc(count: usize, bytes: usize, caller: usize) -> *mut u8 {
    heap::allocate(Request { is_zeroed: true, ..Request::of(count.saturating_mul(bytes)) }, caller)
}

#[unsafe(no_mangle)]
extern "C" fn __ferry_memalign(alignment: usize, bytes: usize, caller: usize) -> *mut u8 {
    let Some(alignment) = alignment.max(ALIGNMENT).checked_next_power_of_two() else {
        return __ferry_malloc(usize::MAX, caller);
    };
    heap::allocate(Request { alignment, ..Request::of(bytes) }, caller)
}

#[unsafe(no_mangle)]
extern "C" fn __ferry_valloc(bytes: usize, caller: usize) -> *mut u8 {
    __ferry_memalign(PAGE_BYTES, bytes, caller)
}

#[unsafe(no_mangle)]
extern "C" fn __ferry_posix_memalign(
    result: &mut *mut u8,
    alignment: usize,
    bytes: usize,
    caller: usize,
) -> c_int {
    if !alignment.is_power_of_two() || alignment < size_of::<usize>() {
        return libc::EINVAL;
    }
    let block = std::ptr::NonNull::new(__ferry_memalign(alignment, bytes, caller));
    block.map(|block| *result = block.as_ptr()).map_or(libc::ENOMEM, |()| 0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __ferry_realloc(block: *mut u8, bytes: usize, caller: usize) -> *mut u8 {
    // SAFETY: C's contract.
    unsafe { heap::reallocate(block, bytes, caller) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __ferry_free(block: *mut u8, _caller: usize) {
    // SAFETY: C's contract.
    unsafe { heap::free(block) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __ferry_malloc_usable_size(block: *mut u8, _caller: usize) -> usize {
    // SAFETY: glibc's contract.
    unsafe { heap::usable_bytes(block) }
}

#[unsafe(no_mangle)]
extern "C" fn __ferry_malloc_trim(spare_bytes: usize, _caller: usize) -> c_int {
    heap::trim(spare_bytes)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __ferry_pthread_create(
    thread: *mut libc::pthread_t,
    attributes: *const libc::pthread_attr_t,
    routine: unsafe extern "C-unwind" fn(*mut c_void) -> *mut c_void,
    argument: *mut c_void,
    caller: usize,
) -> c_int {
    // SAFETY: POSIX's contract.
    unsafe { ferry_unified::create_thread(thread, attributes, (routine, argument), caller) }
}

/// `delete` calls the process's `free`, which need not be Ferry's.
fn new(bytes: usize, alignment: usize, caller: usize, in_library: &CStr) -> *mut u8 {
    let block = match heap::serves_the_process() {
        true => __ferry_memalign(alignment, bytes.max(1), caller),
        // SAFETY: the alignment is a power of two.
        false => unsafe { libc::memalign(alignment, bytes.max(1)).cast() },
    };
    if !block.is_null() {
        return block;
    }
    // SAFETY: it is the C++ library's own, which calls the program's handler or throws.
    unsafe {
        type New = Option<unsafe extern "C-unwind" fn(usize, usize) -> *mut u8>;
        let open = |name: &CStr| libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        let library =
            [c"libstdc++.so.6", c"libc++.so.1"].map(open).into_iter().find(|it| !it.is_null());
        let found = library.and_then(|it| {
            std::mem::transmute::<*mut c_void, New>(libc::dlsym(it, in_library.as_ptr()))
        });
        let out_of_memory = || {
            runtime().program.stop(&Error::new(format!("`new` found no room for {bytes} bytes")))
        };
        found.unwrap_or_else(out_of_memory)(bytes, alignment)
    }
}

#[unsafe(no_mangle)]
extern "C-unwind" fn __ferry_new(bytes: usize, caller: usize) -> *mut u8 {
    new(bytes, ALIGNMENT, caller, c"_Znwm")
}

#[unsafe(no_mangle)]
extern "C-unwind" fn __ferry_new_aligned(bytes: usize, alignment: usize, caller: usize) -> *mut u8 {
    new(bytes, alignment, caller, c"_ZnwmSt11align_val_t")
}
