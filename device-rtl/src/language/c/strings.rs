//! `<string.h>`.

use crate::arch;
use crate::failure::stop_with_number;

/// # Safety
/// `start` has `limit` bytes, or ends sooner in a zero.
pub unsafe fn string<'a>(start: *const u8, limit: usize) -> &'a [u8] {
    // SAFETY: the caller's contract.
    unsafe { core::slice::from_raw_parts(start, strnlen(start, limit)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strnlen(text: *const u8, limit: usize) -> usize {
    // SAFETY: the search ends at the string's end.
    (0..limit).find(|&index| unsafe { *text.add(index) } == 0).unwrap_or(limit)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn strlen(text: *const u8) -> usize {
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
pub unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, bytes: usize) -> i32 {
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

#[unsafe(no_mangle)]
unsafe extern "C" fn strncat(to: *mut u8, from: *const u8, limit: usize) -> *mut u8 {
    // SAFETY: `to` has room for both strings.
    unsafe {
        let (end, length) = (to.add(strlen(to)), strnlen(from, limit));
        *memcpy(end, from, length).add(length) = 0;
    }
    to
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strrchr(text: *const u8, character: i32) -> *const u8 {
    // SAFETY: the caller passes a C string.
    unsafe {
        let mut places = (0..strlen(text) + 1).map(|index| text.add(index));
        places.rfind(|&place| *place == character as u8).unwrap_or_default()
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strstr(text: *const u8, wanted: *const u8) -> *const u8 {
    // SAFETY: the caller passes C strings.
    unsafe {
        let (length, mut places) = (strlen(wanted), (0..strlen(text) + 1).map(|at| text.add(at)));
        places.find(|&place| strncmp(place, wanted, length) == 0).unwrap_or_default()
    }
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

/// For `_FORTIFY_SOURCE`, which passes the size of each destination that the compiler knows.
pub fn check_room(bytes: usize, room: usize) {
    if bytes > room {
        stop_with_number(c"buffer overflow detected: the buffer has only %lu bytes\n", room);
    }
}

macro_rules! fortified {
    ($($name:ident = $plain:ident($($parameter:ident: $type:ty),*) writes $bytes:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type,)* room: usize) -> *mut u8 {
            // SAFETY: the same contract.
            unsafe {
                check_room($bytes, room);
                $plain($($parameter),*)
            }
        }
    )*};
}

fortified! {
    __memcpy_chk = memcpy(to: *mut u8, from: *const u8, bytes: usize) writes bytes;
    __memmove_chk = memmove(to: *mut u8, from: *const u8, bytes: usize) writes bytes;
    __memset_chk = memset(to: *mut u8, byte: i32, bytes: usize) writes bytes;
    __strcpy_chk = strcpy(to: *mut u8, from: *const u8) writes strlen(from) + 1;
    __strncpy_chk = strncpy(to: *mut u8, from: *const u8, bytes: usize) writes bytes;
    __strcat_chk = strcat(to: *mut u8, from: *const u8) writes strlen(to) + strlen(from) + 1;
    __strncat_chk = strncat(to: *mut u8, from: *const u8, limit: usize)
        writes strlen(to) + strnlen(from, limit) + 1;
}
