//! Numbers from text.

use ferry_contract::call::PARSE_REAL;

use super::characters::is_space;
use crate::arch;
use crate::host::{self, Destination};
use crate::shared::{PerThread, team_local};

const EINVAL: i32 = 22;
const ERANGE: i32 = 34;

team_local! {
    static ERRNO: PerThread<i32>;
}

#[unsafe(no_mangle)]
extern "C" fn __errno_location() -> *mut i32 {
    ERRNO.address().cast::<i32>().wrapping_add(arch::thread() as usize)
}

/// A place in a C string.
#[derive(Clone, Copy)]
struct Reader(*const u8);

impl Reader {
    fn take<T>(&mut self, accept: impl Fn(u8) -> Option<T>) -> Option<T> {
        // SAFETY: it never moves past the last zero.
        let byte = unsafe { *self.0 };
        accept(byte).filter(|_| byte != 0).inspect(|_| self.0 = self.0.wrapping_add(1))
    }

    fn skip(&mut self, is_wanted: impl Fn(u8) -> bool) -> bool {
        self.take(|byte| is_wanted(byte).then_some(())).is_some()
    }

    fn skip_letter(&mut self, letter: u8) -> bool {
        self.skip(|byte| byte.to_ascii_lowercase() == letter)
    }

    fn digit(&mut self, base: u64) -> Option<u64> {
        self.take(|byte| char::from(byte).to_digit(36).map(u64::from).filter(|&it| it < base))
    }

    /// Says whether it is a minus.
    fn sign(&mut self) -> bool {
        !self.skip_letter(b'+') && self.skip_letter(b'-')
    }

    /// Passes `0x` or the like, if a digit follows.
    fn prefix(&mut self, letter: u8, base: u64) -> bool {
        let mut rest = *self;
        let has_prefix = rest.skip_letter(b'0') && rest.skip_letter(letter);
        (has_prefix && { rest }.digit(base).is_some()).then(|| *self = rest).is_some()
    }

    /// # Safety
    /// `end` is null, or can be written.
    unsafe fn report(self, end: *mut *const u8) {
        // SAFETY: the caller's contract.
        unsafe { end.as_mut() }.into_iter().for_each(|end| *end = self.0);
    }
}

#[derive(Clone, Copy)]
struct Syntax {
    is_signed: bool,
    /// C23 has it.
    has_binary_prefix: bool,
}

/// # Safety
/// As for `strtol`.
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe fn integer(text: *const u8, end: *mut *const u8, base: i32, syntax: Syntax) -> u64 {
    arch::forbid_redundant_execution();
    let (mut reader, mut after) = (Reader(text), Reader(text));
    while reader.skip(is_space) {}
    let is_negative = reader.sign();
    let base = match base {
        0 | 16 if reader.prefix(b'x', 16) => 16,
        0 | 2 if syntax.has_binary_prefix && reader.prefix(b'b', 2) => 2,
        0 if { reader }.skip_letter(b'0') => 8,
        0 => 10,
        2..=36 => base as u64,
        _ => {
            ERRNO.set_mine(EINVAL);
            return 0;
        }
    };
    let mut size = Some(0_u64);
    while let Some(digit) = reader.digit(base) {
        size = size.and_then(|size| size.checked_mul(base)?.checked_add(digit));
        after = reader;
    }
    // SAFETY: the caller's contract.
    unsafe { after.report(end) };
    let most = if syntax.is_signed { i64::MAX as u64 + u64::from(is_negative) } else { u64::MAX };
    match size.filter(|&size| size <= most) {
        Some(size) if is_negative => size.wrapping_neg(),
        Some(size) => size,
        None => {
            ERRNO.set_mine(ERANGE);
            most
        }
    }
}

macro_rules! integers {
    ($($is_signed:literal, $has_binary_prefix:literal: $($name:ident)*;)*) => {$($(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(text: *const u8, end: *mut *const u8, base: i32) -> u64 {
            let syntax = Syntax { is_signed: $is_signed, has_binary_prefix: $has_binary_prefix };
            // SAFETY: the same contract.
            unsafe { integer(text, end, base, syntax) }
        }
    )*)*};
}

integers! {
    true, false: strtol strtoll;
    false, false: strtoul strtoull;
    true, true: __isoc23_strtol __isoc23_strtoll;
    false, true: __isoc23_strtoul __isoc23_strtoull;
}

macro_rules! whole_strings {
    ($($name:ident -> $type:ty = $parse:ident($($base:literal)?);)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(text: *const u8) -> $type {
            // SAFETY: the same contract.
            unsafe { $parse(text, core::ptr::null_mut() $(, $base)?) as $type }
        }
    )*};
}

whole_strings! {
    atoi -> i32 = strtol(10);
    atol -> i64 = strtol(10);
    atoll -> i64 = strtol(10);
    atof -> f64 = strtod();
}

/// A decimal number whose digits and power of ten the type holds exactly, so that one operation
/// rounds it right. Rounding such a `double` to a `float` then does no harm.
fn short_decimal(reader: &mut Reader, is_double: bool) -> Option<f64> {
    let (most_digits, most_power) = if is_double { (1 << 53, 22) } else { (1 << 24, 10) };
    let is_negative = reader.sign();
    let (mut digits, mut power, mut is_fraction) = (None, 0_i64, false);
    loop {
        if let Some(digit) = reader.digit(10) {
            digits = Some(Some(10 * digits.unwrap_or(0) + digit).filter(|&it| it <= most_digits)?);
            power -= i64::from(is_fraction);
        } else if is_fraction || !reader.skip_letter(b'.') {
            break;
        } else {
            is_fraction = true;
        }
    }
    if reader.skip_letter(b'e') {
        let (sign, mut exponent) = (if reader.sign() { -1 } else { 1 }, reader.digit(10)?);
        exponent = reader.digit(10).map_or(exponent, |digit| 10 * exponent + digit);
        power += sign * exponent as i64;
    }
    if { *reader }.skip(|byte| byte.is_ascii_alphanumeric()) || power.abs() > most_power {
        return None;
    }
    let scale = (0..power.abs()).fold(1.0, |scale, _| 10.0 * scale);
    let size = if power < 0 { digits? as f64 / scale } else { digits? as f64 * scale };
    Some(if is_negative { -size } else { size })
}

/// # Safety
/// As for `strtod`.
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe fn real(text: *const u8, end: *mut *const u8, bytes: usize) -> f64 {
    arch::forbid_redundant_execution();
    let mut start = Reader(text);
    while start.skip(is_space) {}
    let mut after = start;
    // The host's C library has the long arithmetic that other numbers need.
    let value = short_decimal(&mut after, bytes == size_of::<f64>()).unwrap_or_else(|| {
        let mut word = start;
        while word.skip(|it| {
            it.is_ascii_alphanumeric() || matches!(it, b'(' | b')' | b'+' | b'-' | b'.' | b'_')
        }) {}
        // SAFETY: the reader has passed those bytes, and none of the reply's is kept.
        let reply = unsafe {
            let word = core::slice::from_raw_parts(text, word.0.addr() - text.addr());
            host::call(PARSE_REAL, Destination::Nowhere, |message| {
                message.unit(bytes as u64);
                message.text(word);
            })
        };
        if reply.bytes != 0 {
            ERRNO.set_mine(ERANGE);
        }
        after = Reader(text.wrapping_add(reply.address as usize));
        f64::from_bits(reply.value)
    });
    // SAFETY: the caller's contract.
    unsafe { after.report(end) };
    value
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strtod(text: *const u8, end: *mut *const u8) -> f64 {
    // SAFETY: the same contract.
    unsafe { real(text, end, size_of::<f64>()) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn strtof(text: *const u8, end: *mut *const u8) -> f32 {
    // SAFETY: the same contract.
    unsafe { real(text, end, size_of::<f32>()) as f32 }
}
