//! `<stdio.h>`. The host's own C library makes the text, and writes it.
//!
//! A function that writes to a stream has two forms. Where the program ignores the result, the compiler
//! stage calls the one that does not wait for it.

use core::cell::Cell;
use core::ffi::{CStr, VaList};

use ferry_contract::call::{FLUSH, FORMAT, PRINT, STANDARD_ERROR, STANDARD_OUTPUT, WRITE};

use super::arguments::{Arguments, Count};
use super::strings::{check_room, string};
use crate::host::{self, Destination};

/// One of the contract's streams.
type File = *const u8;
type Text = *const u8;

const EOF: i32 = -1;

#[unsafe(export_name = "stdout")]
static OUTPUT: u64 = STANDARD_OUTPUT;
#[unsafe(export_name = "stderr")]
static ERROR: u64 = STANDARD_ERROR;

/// Gives the length of the text for that much of the format, and its last `%n`.
///
/// # Safety
/// The buffer has room for `most` bytes of that text.
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe fn format(
    to: *mut u8,
    most: usize,
    arguments: &Arguments<'_>,
    length: usize,
) -> (u64, Option<Count>) {
    let count = Cell::new(None);
    // SAFETY: the caller's contract.
    let reply = unsafe {
        host::call(FORMAT, Destination::At(to), |message| {
            message.wide(most as u64);
            count.set(arguments.write(length, message));
        })
    };
    (reply.value, count.get())
}

/// The host only measures the text before each `%n`, and this thread stores that.
fn store_counts(arguments: &Arguments<'_>, mut last: Option<Count>) {
    while let Some((before, variable, bytes)) = last {
        // SAFETY: no bytes come back, and the variable has that many.
        unsafe {
            let (length, earlier) = format(core::ptr::null_mut(), 0, arguments, before);
            (0..bytes).for_each(|index| *variable.add(index) = (length >> (8 * index)) as u8);
            last = earlier;
        }
    }
}

#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
fn print<const IS_ANSWERED: bool>(file: File, arguments: &Arguments<'_>) -> i32 {
    let count = Cell::new(None);
    let result = host::call_or_post(IS_ANSWERED, PRINT, |message| {
        message.wide(file as u64);
        count.set(arguments.write(usize::MAX, message));
    });
    store_counts(arguments, count.get());
    result as i32
}

/// # Safety
/// These are the strings that the format asks for.
pub unsafe fn warn(format: &CStr, strings: &[*const core::ffi::c_char]) {
    // SAFETY: the caller's contract.
    let arguments = unsafe { Arguments::new(format.as_ptr().cast(), strings.as_ptr().cast()) };
    print::<false>(ERROR as File, &arguments);
}

#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
fn write<const IS_ANSWERED: bool>(file: File, bytes: &[u8]) -> usize {
    host::call_or_post(IS_ANSWERED, WRITE, |message| {
        message.wide(file as u64);
        message.text(bytes);
    }) as usize
}

fn put<const IS_ANSWERED: bool>(file: File, character: i32) -> i32 {
    if write::<IS_ANSWERED>(file, &[character as u8]) == 1 { character & 0xff } else { EOF }
}

/// Exports both forms of each, in whose body `$is_answered` tells which it is.
macro_rules! writers {
    ($is_answered:ident; $($name:ident($($parameters:tt)*) -> $result:ty $body:block)*) => {$(
        writers!(@one $is_answered = true, stringify!($name), ($($parameters)*) -> $result $body);
        writers!(@one $is_answered = false, concat!("__ferry_post_", stringify!($name)),
            ($($parameters)*) -> $result $body);
    )*};
    (@one $constant:ident = $value:literal, $name:expr, ($($parameters:tt)*) -> $result:ty $body:block) => {
        const _: () = {
            const $constant: bool = $value;
            #[unsafe(export_name = $name)]
            #[allow(unused_unsafe)]
            unsafe extern "C" fn writer($($parameters)*) -> $result {
                // SAFETY: C's contract for the function.
                unsafe { $body }
            }
        };
    };
}

// For NVIDIA's GPUs, clang turns `printf` into `vprintf`.
writers! {
    A;
    printf(format: Text, list: ...) -> i32 {
        print::<A>(OUTPUT as File, &Arguments::of_list(format, list))
    }
    vprintf(format: Text, list: VaList<'_>) -> i32 {
        print::<A>(OUTPUT as File, &Arguments::of_list(format, list))
    }
    fprintf(file: File, format: Text, list: ...) -> i32 {
        print::<A>(file, &Arguments::of_list(format, list))
    }
    vfprintf(file: File, format: Text, list: VaList<'_>) -> i32 {
        print::<A>(file, &Arguments::of_list(format, list))
    }
    __printf_chk(_level: i32, format: Text, list: ...) -> i32 {
        print::<A>(OUTPUT as File, &Arguments::of_list(format, list))
    }
    __vprintf_chk(_level: i32, format: Text, list: VaList<'_>) -> i32 {
        print::<A>(OUTPUT as File, &Arguments::of_list(format, list))
    }
    __fprintf_chk(file: File, _level: i32, format: Text, list: ...) -> i32 {
        print::<A>(file, &Arguments::of_list(format, list))
    }
    __vfprintf_chk(file: File, _level: i32, format: Text, list: VaList<'_>) -> i32 {
        print::<A>(file, &Arguments::of_list(format, list))
    }
    puts(text: Text) -> i32 {
        print::<A>(OUTPUT as File, &Arguments::new(c"%s\n".as_ptr().cast(), (&raw const text).cast()))
    }
    fputs(text: Text, file: File) -> i32 {
        let text = string(text, usize::MAX);
        if write::<A>(file, text) == text.len() { 1 } else { EOF }
    }
    fwrite(start: Text, bytes: usize, count: usize, file: File) -> usize {
        let all = if bytes * count == 0 { &[] } else { core::slice::from_raw_parts(start, bytes * count) };
        write::<A>(file, all) / bytes.max(1)
    }
    putchar(character: i32) -> i32 { put::<A>(OUTPUT as File, character) }
    putc(character: i32, file: File) -> i32 { put::<A>(file, character) }
    fputc(character: i32, file: File) -> i32 { put::<A>(file, character) }
    fflush(file: File) -> i32 {
        host::call_or_post(A, FLUSH, |message| message.wide(file as u64)) as i32
    }
}

/// `room` is the size of the buffer as far as the compiler knows it.
///
/// # Safety
/// As for `vsnprintf`.
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe fn print_to(
    to: *mut u8,
    size: Option<usize>,
    room: usize,
    arguments: &Arguments<'_>,
) -> i32 {
    check_room(size.unwrap_or(0), room);
    let capacity = size.unwrap_or(room);
    // SAFETY: the caller's contract.
    let (length, count) = unsafe { format(to, capacity.saturating_sub(1), arguments, usize::MAX) };
    check_room(size.unwrap_or(length as usize + 1), room);
    if capacity != 0 {
        // SAFETY: as above.
        unsafe { *to.add((length as usize).min(capacity - 1)) = 0 };
    }
    store_counts(arguments, count);
    length as i32
}

/// Exports each with a list of arguments and without.
macro_rules! formatters {
    ($($name:ident, $listed:ident($($parameter:ident: $type:ty),*) = $size:expr, $room:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(to: *mut u8, $($parameter: $type,)* format: Text, list: ...) -> i32 {
            // SAFETY: the same contract.
            unsafe { $listed(to, $($parameter,)* format, list) }
        }

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $listed(
            to: *mut u8,
            $($parameter: $type,)*
            format: Text,
            list: VaList<'_>,
        ) -> i32 {
            // SAFETY: C's contract for the function.
            unsafe { print_to(to, $size, $room, &Arguments::of_list(format, list)) }
        }
    )*};
}

formatters! {
    sprintf, vsprintf() = None, usize::MAX;
    snprintf, vsnprintf(size: usize) = Some(size), usize::MAX;
    __sprintf_chk, __vsprintf_chk(_level: i32, room: usize) = None, room;
    __snprintf_chk, __vsnprintf_chk(size: usize, _level: i32, room: usize) = Some(size), room;
}
