//! libatomic's functions, so that a program needs no `-latomic` for the host's copy of a region.
//!
//! The linker comes to this library last. Each passes its call on, so that all of the process's code
//! shares one set of locks.

use std::sync::OnceLock;

use ferry_terms::error::Error;
use libloading::Library;

use crate::the_runtime::runtime;

/// Each takes and returns only what fits these registers.
type Function = unsafe extern "C" fn(usize, usize, usize, usize, usize, usize) -> u128;

fn find(name: &str) -> Function {
    // SAFETY: the library's constructors are safe to run, and it is never closed.
    let found = unsafe {
        Library::new("libatomic.so.1")
            .and_then(|it| Box::leak(Box::new(it)).get(name).map(|it| *it))
    };
    found.unwrap_or_else(|cause| {
        let cause = std::error::Error::source(&cause).unwrap_or(&cause);
        let error =
            Error::new(format!("an atomic of more than 8 bytes needs GCC's libatomic: {cause}"));
        runtime().program.stop(&error.at(name))
    })
}

macro_rules! pass_on {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(a: usize, b: usize, c: usize, d: usize, e: usize, f: usize) -> u128 {
            static FOUND: OnceLock<Function> = OnceLock::new();
            // SAFETY: the compiler's contract.
            unsafe { FOUND.get_or_init(|| find(stringify!($name)))(a, b, c, d, e, f) }
        }
    )*};
}

pass_on! {
    __atomic_load __atomic_store __atomic_exchange __atomic_compare_exchange
    __atomic_load_16 __atomic_store_16 __atomic_exchange_16 __atomic_compare_exchange_16
    __atomic_fetch_add_16 __atomic_fetch_sub_16 __atomic_fetch_and_16 __atomic_fetch_or_16
    __atomic_fetch_xor_16 __atomic_fetch_nand_16
}
