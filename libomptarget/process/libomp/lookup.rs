//! Finds libomp's functions as the program runs.
//!
//! Distributions name that library differently, and a second copy would have threads and settings
//! of its own. So Ferry's library names none as needed, and uses the one that the program loaded.

use std::ffi::c_void;
use std::sync::atomic::{AtomicPtr, Ordering};

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};

use crate::report;
use ferry_terms::error::{Error, Result};

/// Debian's name for it, and LLVM's own.
pub const NAMES: [&str; 2] = ["libomp.so.5", "libomp.so"];

fn open() -> Result<Library> {
    // SAFETY: libomp's constructors are safe to run.
    let open = |name: &&str, how| unsafe { Library::open(Some(*name), RTLD_NOW | how) }.ok();
    let loaded = NAMES.iter().find_map(|name| open(name, libc::RTLD_NOLOAD));
    loaded.or_else(|| NAMES.iter().find_map(|name| open(name, RTLD_GLOBAL))).ok_or_else(|| {
        Error::new(format!("LLVM's OpenMP library was not found, as {}", NAMES.join(" or ")))
            .note("Link the program with clang's -fopenmp, or add its folder to LD_LIBRARY_PATH.")
    })
}

fn find(name: &str) -> Result<*mut c_void> {
    // It stays open for as long as the process runs.
    let library = std::mem::ManuallyDrop::new(open()?);
    // SAFETY: only the address is taken.
    let symbol = unsafe { library.get::<*mut c_void>(name) }.map_err(|_| {
        Error::new(format!("the program's libomp lacks {name}"))
            .note("Ferry needs that of LLVM 19 or later.")
    })?;
    Ok(symbol.into_raw())
}

/// No thread waits for another's search, since it may hold the dynamic linker's lock.
#[inline]
pub fn address(known: &AtomicPtr<c_void>, name: &str) -> *mut c_void {
    #[cold]
    fn search(known: &AtomicPtr<c_void>, name: &str) -> *mut c_void {
        let found = find(name).unwrap_or_else(|error| report::stop(&error, || ()));
        known.store(found, Ordering::Release);
        found
    }
    let address = known.load(Ordering::Acquire);
    if address.is_null() { search(known, name) } else { address }
}

/// The named function, as the type that the place of use asks for. That use is `unsafe`.
macro_rules! function {
    ($name:ident) => {{
        use std::sync::atomic::AtomicPtr;
        static KNOWN: AtomicPtr<std::ffi::c_void> = AtomicPtr::new(std::ptr::null_mut());
        std::mem::transmute_copy(&$crate::libomp::lookup::address(&KNOWN, stringify!($name)))
    }};
}

/// Stands for an `extern` block.
macro_rules! functions {
    ($($seen:vis $safety:ident fn $name:ident $list:tt $(-> $result:ty)?;)*) => {
        $(functions!(@one $seen $safety $name $list $(-> $result)?);)*
    };
    (@one $seen:vis safe $name:ident $($rest:tt)*) => {
        functions!(@define [$seen] $name $($rest)*);
    };
    (@one $seen:vis unsafe $name:ident $($rest:tt)*) => {
        functions!(@define [$seen unsafe] $name $($rest)*);
    };
    (@define [$($front:tt)*] $name:ident ($($argument:ident: $type:ty),* $(,)?) $(-> $result:ty)?) => {
        #[inline]
        $($front)* fn $name($($argument: $type),*) $(-> $result)? {
            // SAFETY: libomp defines it with this signature, and any further contract is the caller's.
            unsafe {
                let function: unsafe extern "C" fn($($type),*) $(-> $result)? =
                    $crate::libomp::lookup::function!($name);
                function($($argument),*)
            }
        }
    };
}

pub(super) use {function, functions};
