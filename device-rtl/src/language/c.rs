//! The part of C's library that kernels use. `printf` depends on the target.

use core::ffi::c_char;

use crate::arch;
use crate::failure::{assertion_failed, stop_with_number};
use crate::locks::Lock;

#[unsafe(no_mangle)]
unsafe extern "C" fn __assert_fail(
    expression: *const c_char,
    file: *const c_char,
    line: u32,
    _function: *const c_char,
) -> ! {
    // SAFETY: `assert` passes C strings.
    unsafe { assertion_failed(expression, file, line) }
}

#[unsafe(no_mangle)]
extern "C" fn abort() -> ! {
    stop_with_number(c"abort() was called\n", 0)
}

#[unsafe(no_mangle)]
extern "C" fn exit(status: i32) -> ! {
    stop_with_number(c"exit(%ld) was called\n", status as usize)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn puts(text: *const c_char) -> i32 {
    // SAFETY: the caller passes a C string.
    unsafe { arch::print(c"%s\n", &text) }
}

#[unsafe(no_mangle)]
extern "C" fn putchar(character: i32) -> i32 {
    // SAFETY: the format takes one integer.
    unsafe { arch::print(c"%c", &character) };
    character
}

/// With optimisation, glibc's header makes `putchar` a `putc` to this, a kernel's only stream.
#[unsafe(export_name = "stdout")]
static STANDARD_OUTPUT: usize = 0;

#[unsafe(no_mangle)]
extern "C" fn putc(character: i32, _stream: *const u8) -> i32 {
    putchar(character)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strnlen(text: *const u8, limit: usize) -> usize {
    // SAFETY: the search ends at the string's end.
    (0..limit).find(|&index| unsafe { *text.add(index) } == 0).unwrap_or(limit)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strlen(text: *const u8) -> usize {
    // SAFETY: the same contract.
    unsafe { strnlen(text, usize::MAX) }
}

/// The difference of the first bytes that differ, or at which `ends` holds.
///
/// # Safety
/// Both have `limit` bytes, or end sooner.
unsafe fn compare(left: *const u8, right: *const u8, limit: usize, ends: fn(u8) -> bool) -> i32 {
    // SAFETY: the caller's contract.
    let mut pairs = (0..limit).map(|index| unsafe { (*left.add(index), *right.add(index)) });
    pairs.find(|&(a, b)| a != b || ends(a)).map_or(0, |(a, b)| i32::from(a) - i32::from(b))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, bytes: usize) -> i32 {
    // SAFETY: both have that many bytes.
    unsafe { compare(left, right, bytes, |_| false) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strncmp(left: *const u8, right: *const u8, limit: usize) -> i32 {
    // SAFETY: both are C strings, or have that many bytes.
    unsafe { compare(left, right, limit, |byte| byte == 0) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strcmp(left: *const u8, right: *const u8) -> i32 {
    // SAFETY: the same contract.
    unsafe { strncmp(left, right, usize::MAX) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memchr(memory: *const u8, byte: i32, bytes: usize) -> *const u8 {
    let mut places = (0..bytes).map(|index| memory.wrapping_add(index));
    // SAFETY: it has that many bytes.
    places.find(|&place| unsafe { *place } == byte as u8).unwrap_or_default()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strcpy(to: *mut u8, from: *const u8) -> *mut u8 {
    // SAFETY: `to` has room for the string.
    unsafe { memcpy(to, from, strlen(from) + 1) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strncpy(to: *mut u8, from: *const u8, bytes: usize) -> *mut u8 {
    // SAFETY: `to` has that many bytes, and so has `from` unless it ends sooner.
    unsafe {
        let length = strnlen(from, bytes);
        memset(to.add(length), 0, bytes - length);
        memcpy(to, from, length)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strcat(to: *mut u8, from: *const u8) -> *mut u8 {
    // SAFETY: `to` has room for both strings.
    unsafe { strcpy(to.add(strlen(to)), from) };
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strchr(text: *const u8, character: i32) -> *const u8 {
    // SAFETY: the caller passes a C string.
    unsafe { memchr(text, character, strlen(text) + 1) }
}

// The back end turns these copies into loops, never into calls to the functions themselves.

#[unsafe(no_mangle)]
unsafe extern "C" fn memcpy(to: *mut u8, from: *const u8, bytes: usize) -> *mut u8 {
    arch::forbid_redundant_execution();
    // SAFETY: the same contract.
    unsafe { to.copy_from_nonoverlapping(from, bytes) };
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memmove(to: *mut u8, from: *const u8, bytes: usize) -> *mut u8 {
    arch::forbid_redundant_execution();
    // SAFETY: the same contract.
    unsafe { to.copy_from(from, bytes) };
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn memset(to: *mut u8, byte: i32, bytes: usize) -> *mut u8 {
    arch::forbid_redundant_execution();
    // SAFETY: the same contract.
    unsafe { to.write_bytes(byte as u8, bytes) };
    to
}

// `atomic` on a type that is too large for the hardware, such as a complex number.

#[unsafe(export_name = "__ferry_atomic_lock")]
static ATOMIC_LOCK: Lock = Lock::new();

#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe extern "C" fn __atomic_load(bytes: usize, object: *const u8, value: *mut u8, _order: i32) {
    // SAFETY: both have that many bytes.
    ATOMIC_LOCK.with(|| unsafe { value.copy_from_nonoverlapping(object, bytes) });
}

#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe extern "C" fn __atomic_store(bytes: usize, object: *mut u8, value: *const u8, _order: i32) {
    // SAFETY: both have that many bytes.
    ATOMIC_LOCK.with(|| unsafe { object.copy_from_nonoverlapping(value, bytes) });
}

#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe extern "C" fn __atomic_compare_exchange(
    bytes: usize,
    object: *mut u8,
    expected: *mut u8,
    desired: *const u8,
    _success_order: i32,
    _failure_order: i32,
) -> bool {
    // SAFETY: all three have that many bytes.
    ATOMIC_LOCK.with(|| unsafe {
        let is_expected = memcmp(object, expected, bytes) == 0;
        if is_expected {
            object.copy_from_nonoverlapping(desired, bytes);
        } else {
            expected.copy_from_nonoverlapping(object, bytes);
        }
        is_expected
    })
}
