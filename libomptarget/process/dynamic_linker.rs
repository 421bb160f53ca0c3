//! Questions about the code that is loaded.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

type Visit = unsafe extern "C" fn(frame: *mut c_void, found: *mut c_void) -> c_int;

// libgcc's unwinder takes none of the locks that `dlopen` holds while constructors run.
unsafe extern "C" {
    fn _Unwind_Backtrace(visit: Visit, found: *mut c_void) -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> usize;
    fn _Unwind_FindEnclosingFunction(after: usize) -> usize;
    /// glibc's `r_debug`.
    static _r_debug: [usize; 5];
}

/// The field of `r_debug` that holds the address of one of the dynamic linker's functions.
const BREAKPOINT: usize = 2;

/// The start of the function that has the byte before `address`, as a return address has its call.
pub fn function_before(address: usize) -> Option<usize> {
    // SAFETY: it only searches the tables for unwinding.
    Some(unsafe { _Unwind_FindEnclosingFunction(address) }).filter(|&start| start != 0)
}

/// True inside a library's constructor or destructor, where this thread may hold the dynamic
/// linker's lock. glibc does not tell.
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

/// The program or the library that an address is in.
pub fn file_of(address: usize) -> Option<PathBuf> {
    // SAFETY: zeros are a valid `Dl_info`, and its name, where there is one, is a string.
    unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(address as *const _, &mut found);
        Some(OsStr::from_bytes(CStr::from_ptr(found.dli_fname.as_ref()?).to_bytes()).into())
    }
}
