//! Stopping a kernel with a message.

use core::ffi::{CStr, c_char};
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use ferry_contract::last_words::{LastWords, Text};

use crate::from_host::FromHost;
use crate::{arch, mode};

#[unsafe(export_name = "__ferry_last_words")]
#[unsafe(link_section = ".ferry.host")]
static LAST_WORDS: FromHost<Option<&LastWords>> = FromHost::new(None);

/// The optimiser drops it from an image that never stops.
#[unsafe(export_name = "__ferry_last_words_taken")]
#[unsafe(link_section = ".ferry.private")]
static FAILURES: AtomicU32 = AtomicU32::new(0);

/// One of the runtime's own assertions.
///
/// It is never turned into an assumption, and its failure is safe for every thread to run, so the
/// optimiser makes the same of a kernel with it and without it.
macro_rules! check {
    ($condition:expr) => {
        if cfg!(feature = "assertions") && $crate::environment::assertions_are_on() && !$condition {
            let expression = concat!(stringify!($condition), "\0").as_ptr().cast();
            let file = concat!("device-rtl/", file!(), "\0").as_ptr().cast();
            // SAFETY: both strings end in a zero.
            unsafe { $crate::failure::assertion_failed(expression, file, line!()) }
        }
    };
}
pub(crate) use check;

/// Fits any of `%s`, `%lu` and `%ld`.
pub type Argument = usize;

/// Tells the host who failed and why, and ends the launch. Of many failing threads, one speaks.
///
/// # Safety
/// `format` asks for at most these arguments, in this order.
pub unsafe fn stop(format: *const c_char, a: Argument, b: Argument, c: Argument) -> ! {
    // Its number in the outermost region, without reading what a kernel could do without.
    let thread = if mode::is_generic_main_thread() { 0 } else { arch::thread() };
    // SAFETY: the same contract.
    unsafe { report(thread, format, a, b, c) };
    // Not in `report`: `ptxas` miscompiles a call between two functions that never return.
    arch::trap()
}

/// It reads none of the team's state, which a kernel would otherwise have to keep for it.
#[cold]
#[inline(never)]
#[unsafe(link_section = ".ferry.redundant")]
unsafe fn report(thread: u32, format: *const c_char, a: Argument, b: Argument, c: Argument) {
    if !arch::TRAP_ENDS_LAUNCH {
        mode::abandon_workers();
    }
    if FAILURES.fetch_add(1, Relaxed) != 0 {
        return arch::await_last_words();
    }
    let Some(words) = LAST_WORDS.get() else { return };
    words.team.store(arch::block(), Relaxed);
    words.thread.store(thread, Relaxed);
    // SAFETY: the caller's contract. Each `%` starts a conversion, which has a letter.
    unsafe {
        keep(format, &words.format);
        let mut rest = format.cast::<u8>();
        for ((number, string), argument) in words.numbers.iter().zip(&words.strings).zip([a, b, c])
        {
            while *rest != 0 && *rest != b'%' {
                rest = rest.add(1);
            }
            rest = rest.add((*rest != 0).into());
            number.store(argument as u64, Relaxed);
            if *rest == b's' {
                keep(argument as *const c_char, string);
            }
        }
    }
    arch::fence_system();
    words.has_stopped.store(1, Relaxed);
    arch::fence_system();
}

/// # Safety
/// `string` is a C string.
unsafe fn keep(string: *const c_char, text: &Text) {
    for (index, place) in text.iter().enumerate() {
        // SAFETY: no zero has come yet.
        let byte = unsafe { *string.add(index) } as u8;
        place.store(byte, Relaxed);
        if byte == 0 {
            break;
        }
    }
}

/// Stops with a message that has one `%lu` or `%ld`, or none.
pub fn stop_with_number(format: &CStr, number: usize) -> ! {
    // SAFETY: any value is a valid number.
    unsafe { stop(format.as_ptr(), number, 0, 0) }
}

/// # Safety
/// `expression` and `file` are C strings.
pub unsafe fn assertion_failed(expression: *const c_char, file: *const c_char, line: u32) -> ! {
    let format = c"%s:%lu: assertion `%s` failed\n";
    // SAFETY: the arguments are what the format asks for.
    unsafe { stop(format.as_ptr(), file as Argument, line as Argument, expression as Argument) }
}
