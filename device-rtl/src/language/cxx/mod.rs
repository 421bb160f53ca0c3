//! What C++'s headers call out of line. A device has no exceptions, so a throw stops the kernel.

mod streams;

use core::ffi::c_char;

use crate::failure::{Argument, assertion_failed, stop, stop_with_number};
use crate::memory::heap;

/// Exports libstdc++'s `std::__throw_*` functions, each with the parameters that it has.
macro_rules! throwers {
    ($($symbol:ident($($what:ident $(, $rest:tt)?)?) => $exception:literal;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $symbol($($what: *const c_char $(, _: $rest)?)?) -> ! {
            let what = [$($what,)? c"no further detail".as_ptr()][0];
            let format = c"std::%s was thrown: %s\n".as_ptr();
            // SAFETY: both are C strings.
            unsafe { stop(format, $exception.as_ptr() as Argument, what as Argument, 0) }
        }
    )*};
}

throwers! {
    _ZSt17__throw_bad_allocv() => c"bad_alloc";
    _ZSt28__throw_bad_array_new_lengthv() => c"bad_array_new_length";
    _ZSt16__throw_bad_castv() => c"bad_cast";
    _ZSt25__throw_bad_function_callv() => c"bad_function_call";
    _ZSt20__throw_domain_errorPKc(what) => c"domain_error";
    _ZSt24__throw_invalid_argumentPKc(what) => c"invalid_argument";
    _ZSt19__throw_ios_failurePKc(what) => c"ios_base::failure";
    _ZSt20__throw_length_errorPKc(what) => c"length_error";
    _ZSt19__throw_logic_errorPKc(what) => c"logic_error";
    _ZSt20__throw_out_of_rangePKc(what) => c"out_of_range";
    _ZSt24__throw_out_of_range_fmtPKcz(what, ...) => c"out_of_range";
    _ZSt22__throw_overflow_errorPKc(what) => c"overflow_error";
    _ZSt19__throw_range_errorPKc(what) => c"range_error";
    _ZSt21__throw_runtime_errorPKc(what) => c"runtime_error";
    _ZSt23__throw_underflow_errorPKc(what) => c"underflow_error";
}

/// `std::__glibcxx_assert_fail`
#[unsafe(no_mangle)]
unsafe extern "C" fn _ZSt21__glibcxx_assert_failPKciS0_S0_(
    file: *const c_char,
    line: u32,
    _function: *const c_char,
    expression: *const c_char,
) -> ! {
    // SAFETY: the library passes C strings.
    unsafe { assertion_failed(expression, file, line) }
}

/// `std::terminate`
#[unsafe(no_mangle)]
extern "C" fn _ZSt9terminatev() -> ! {
    stop_with_number(c"std::terminate() was called\n", 0)
}

#[unsafe(no_mangle)]
extern "C" fn __cxa_pure_virtual() -> ! {
    stop_with_number(c"a pure virtual function was called\n", 0)
}

/// `std::shared_ptr` counts atomically unless this is set.
#[unsafe(export_name = "__libc_single_threaded")]
static IS_SINGLE_THREADED: bool = false;

#[unsafe(export_name = "__dso_handle")]
static THIS_IMAGE: u8 = 0;

// clang's headers define `new` and `delete` over `malloc`, but for over-aligned types.

/// `operator new(size_t, align_val_t)`
#[unsafe(no_mangle)]
extern "C" fn _ZnwmSt11align_val_t(bytes: usize, alignment: usize) -> *mut u8 {
    let memory = heap::allocate(bytes, alignment);
    if memory.is_null() {
        heap::exhausted(bytes);
    }
    memory
}

/// `operator new[](size_t, align_val_t)`
#[unsafe(no_mangle)]
extern "C" fn _ZnamSt11align_val_t(bytes: usize, alignment: usize) -> *mut u8 {
    _ZnwmSt11align_val_t(bytes, alignment)
}

macro_rules! aligned_deletes {
    ($($symbol:ident($($size:ty),*);)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $symbol(memory: *mut u8, $(_: $size),*) {
            // SAFETY: the same contract.
            unsafe { heap::release(memory) }
        }
    )*};
}

aligned_deletes! {
    _ZdlPvSt11align_val_t(usize);
    _ZdaPvSt11align_val_t(usize);
    _ZdlPvmSt11align_val_t(usize, usize);
    _ZdaPvmSt11align_val_t(usize, usize);
}
