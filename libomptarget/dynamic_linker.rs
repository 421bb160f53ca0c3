//! Whether this thread may hold the dynamic linker's lock, which glibc does not tell.

use std::ffi::{c_int, c_void};

type Visit = unsafe extern "C" fn(frame: *mut c_void, found: *mut c_void) -> c_int;

// libgcc's unwinder takes none of the locks that `dlopen` holds while constructors run.
unsafe extern "C" {
    fn _Unwind_Backtrace(visit: Visit, found: *mut c_void) -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> usize;
    /// glibc's `r_debug`.
    static _r_debug: [usize; 5];
}

/// The field of `r_debug` that holds the address of one of the dynamic linker's functions.
const BREAKPOINT: usize = 2;

/// True inside a library's constructor or destructor.
pub fn is_calling_us() -> bool {
    unsafe extern "C" fn visit(frame: *mut c_void, found: *mut c_void) -> c_int {
        // SAFETY: the unwinder passes a frame and our flag, and the field is set before any code runs.
        unsafe {
            let addresses = [_Unwind_GetIP(frame), _r_debug[BREAKPOINT]];
            *found.cast::<bool>() |= are_in_one_file(addresses);
        }
        0
    }
    let mut found = false;
    // SAFETY: `visit` takes a flag.
    unsafe { _Unwind_Backtrace(visit, (&raw mut found).cast()) };
    found
}

fn are_in_one_file(mut addresses: [usize; 2]) -> bool {
    unsafe extern "C" fn has_both(
        file: *mut libc::dl_phdr_info,
        _: usize,
        them: *mut c_void,
    ) -> c_int {
        // SAFETY: glibc passes a file with that many headers, and our addresses.
        let (base, headers, addresses) = unsafe {
            let headers = std::slice::from_raw_parts((*file).dlpi_phdr, (*file).dlpi_phnum.into());
            ((*file).dlpi_addr, headers, *them.cast::<[usize; 2]>())
        };
        let has = |&address: &usize| {
            let mut loaded = headers.iter().filter(|it| it.p_type == libc::PT_LOAD);
            loaded.any(|it| (address as u64).wrapping_sub(base + it.p_vaddr) < it.p_memsz)
        };
        addresses.iter().all(has).into()
    }
    // SAFETY: `has_both` takes two addresses.
    unsafe { libc::dl_iterate_phdr(Some(has_both), (&raw mut addresses).cast()) != 0 }
}
