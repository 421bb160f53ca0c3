//! The functions that the program's own stand before.

use std::ffi::{CStr, c_void};
use std::sync::OnceLock;

use ferry_contract::HEAP_PREFIX;
use ferry_process::dynamic_linker::with_file_at;

unsafe extern "C" {
    pub safe fn __libc_malloc(bytes: usize) -> *mut u8;
    pub safe fn __libc_calloc(count: usize, bytes: usize) -> *mut u8;
    pub safe fn __libc_memalign(alignment: usize, bytes: usize) -> *mut u8;
    pub fn __libc_realloc(block: *mut u8, bytes: usize) -> *mut u8;
    pub fn __libc_free(block: *mut u8);
}

/// For one that has no second name. Before glibc 2.34 the threads have a library of their own.
///
/// # Safety
/// `F` is the function's type.
pub unsafe fn find<F: Copy>(found: &OnceLock<F>, name: &CStr) -> F {
    // SAFETY: the caller's contract. That library depends on the rest of glibc.
    *found.get_or_init(|| unsafe {
        let function =
            libc::dlsym(libc::dlopen(c"libpthread.so.0".as_ptr(), libc::RTLD_LAZY), name.as_ptr());
        assert!(!function.is_null(), "glibc has no {name:?}");
        std::mem::transmute_copy::<*mut c_void, F>(&function)
    })
}

/// Whether all of the process allocates through Ferry. It does not if the directive is only in a library
/// that was opened later, or if a sanitizer or the program has an allocator of its own.
pub fn is_behind_ferry() -> bool {
    let is_marked = |function: *const ()| {
        // SAFETY: it is other code, or the start of the file.
        unsafe { function.cast::<[u8; HEAP_PREFIX.len()]>().sub(1).read() == HEAP_PREFIX }
    };
    let is_glibcs =
        with_file_at(__libc_malloc as *const () as usize, |it| it.name.ends_with(b"/libc.so.6"));
    [libc::malloc as *const (), libc::free as *const ()].into_iter().all(is_marked)
        && is_glibcs == Some(true)
}

pub fn end_of_main_heap() -> usize {
    // SAFETY: it changes nothing.
    unsafe { libc::sbrk(0) as usize }
}
