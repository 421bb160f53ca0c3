//! `print *` and `write (*, *)`. A line is printed whole, so that threads' lines do not mix.

use core::ffi::c_char;

use super::arrays::Array;
use crate::failure::stop_with_number;
use crate::memory::stack;
use crate::{arch, team};

/// The statement that is being printed. A longer line is printed in parts.
#[repr(C)]
struct Line {
    text: [u8; Line::CAPACITY + 1],
    length: u16,
    ends_in_characters: bool,
}

impl Line {
    const CAPACITY: usize = 251;

    fn flush(&mut self) {
        self.text[usize::from(self.length)] = 0;
        self.length = 0;
        if !team::is_redundant() {
            // SAFETY: the text now ends in a zero.
            unsafe { arch::print(c"%s", &self.text.as_ptr()) };
        }
    }

    #[inline(never)]
    #[unsafe(link_section = ".ferry.called")]
    fn push(&mut self, byte: u8) {
        if usize::from(self.length) == Self::CAPACITY {
            self.flush();
        }
        self.text[usize::from(self.length)] = byte;
        self.length += 1;
    }

    fn push_all(&mut self, text: &[u8]) {
        text.iter().for_each(|&byte| self.push(byte));
    }

    /// Items are parted by a blank, but for character items that follow each other.
    fn start_item(&mut self, is_characters: bool) {
        if !(is_characters && self.ends_in_characters) {
            self.push(b' ');
        }
        self.ends_in_characters = is_characters;
    }

    #[inline(never)]
    #[unsafe(link_section = ".ferry.called")]
    fn push_integer(&mut self, value: i64) {
        if value < 0 {
            self.push(b'-');
        }
        let digits = value.unsigned_abs().checked_ilog10().unwrap_or(0) + 1;
        for place in (0..digits).rev() {
            self.push(digit(value.unsigned_abs(), place));
        }
    }

    /// Rounds to `precision` digits, and drops trailing zeros: `2.`, `.25`, `1.5E+20`.
    #[inline(never)]
    #[unsafe(link_section = ".ferry.called")]
    fn push_real(&mut self, value: f64, precision: u32) {
        if value.is_nan() {
            return self.push_all(b"NaN");
        }
        if value.is_sign_negative() {
            self.push(b'-');
        }
        if value == 0.0 || value.is_infinite() {
            return self.push_all(if value == 0.0 { b"0." } else { b"Inf" });
        }
        let (digits, exponent) = decimal(value.abs(), precision);
        let is_plain = (-1..precision as i32).contains(&exponent);
        let fraction_digits = precision - if is_plain { (exponent + 1) as u32 } else { 1 };
        for place in (fraction_digits..precision).rev() {
            self.push(digit(digits, place));
        }
        self.push(b'.');
        for place in (0..fraction_digits).rev() {
            if !digits.is_multiple_of(10u64.pow(place + 1)) {
                self.push(digit(digits, place));
            }
        }
        if !is_plain {
            self.push_all(if exponent < 0 { b"E-" } else { b"E+" });
            if exponent.abs() < 10 {
                self.push(b'0');
            }
            self.push_integer(exponent.abs().into());
        }
    }

    fn integer(&mut self, value: impl Into<i64>) {
        self.start_item(false);
        self.push_integer(value.into());
    }

    fn real(&mut self, value: impl Into<f64>, precision: u32) {
        self.start_item(false);
        self.push_real(value.into(), precision);
    }

    fn complex(&mut self, parts: [impl Into<f64>; 2], precision: u32) {
        self.start_item(false);
        for (before, part) in [b'(', b','].into_iter().zip(parts) {
            self.push(before);
            self.push_real(part.into(), precision);
        }
        self.push(b')');
    }

    fn logical(&mut self, value: bool) {
        self.start_item(false);
        self.push(if value { b'T' } else { b'F' });
    }

    /// # Safety
    /// `text` has that length.
    unsafe fn characters(&mut self, text: *const u8, length: usize) {
        self.start_item(true);
        // SAFETY: the caller's contract.
        (0..length).for_each(|index| self.push(unsafe { *text.add(index) }));
    }
}

fn digit(number: u64, place: u32) -> u8 {
    b'0' + (number / 10u64.pow(place) % 10) as u8
}

/// The first `precision` digits of a positive number, and the first one's power of ten.
fn decimal(mut value: f64, precision: u32) -> (u64, i32) {
    let mut exponent = 0;
    // Few steps, since each rounds.
    for (power, places) in [(1e128, 128), (1e32, 32), (1e8, 8), (1e2, 2), (1e1, 1)] {
        while value >= power {
            (value, exponent) = (value / power, exponent + places);
        }
        while value * power < 10.0 {
            (value, exponent) = (value * power, exponent - places);
        }
    }
    let unit = 10u64.pow(precision - 1);
    let digits = (value * unit as f64 + 0.5) as u64;
    if digits >= 10 * unit { (unit, exponent + 1) } else { (digits, exponent) }
}

const SINGLE: u32 = 7;
const DOUBLE: u32 = 15;

#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
extern "C" fn _FortranAioBeginExternalListOutput(unit: i32, _: *const c_char, _: u32) -> *mut Line {
    const STANDARD_ERROR: i32 = 0;
    const STANDARD_OUTPUT: i32 = 6;
    if unit != STANDARD_OUTPUT && unit != STANDARD_ERROR {
        stop_with_number(c"a kernel cannot write to unit %ld\n", unit as usize);
    }
    let line = stack::push(size_of::<Line>()).cast::<Line>();
    // SAFETY: it has room for a line, and zeros are an empty one.
    unsafe { line.write_bytes(0, 1) };
    line
}

#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe extern "C" fn _FortranAioEndIoStatement(line: *mut Line) -> i32 {
    // SAFETY: the statement began with this line, and its items have freed what they allocated.
    unsafe {
        (*line).push(b'\n');
        (*line).flush();
        stack::pop(line.cast(), size_of::<Line>());
    }
    0
}

/// Exports the calls that print one item. Each says that it succeeded.
macro_rules! items {
    ($($name:ident($line:ident $(, $parameter:ident: $type:ty)*) => $print:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($line: &mut Line $(, $parameter: $type)*) -> bool {
            $print;
            true
        }
    )*};
}

items! {
    _FortranAioOutputInteger8(line, value: i8) => line.integer(value);
    _FortranAioOutputInteger16(line, value: i16) => line.integer(value);
    _FortranAioOutputInteger32(line, value: i32) => line.integer(value);
    _FortranAioOutputInteger64(line, value: i64) => line.integer(value);
    _FortranAioOutputReal32(line, value: f32) => line.real(value, SINGLE);
    _FortranAioOutputReal64(line, value: f64) => line.real(value, DOUBLE);
    _FortranAioOutputComplex32(line, re: f32, im: f32) => line.complex([re, im], SINGLE);
    _FortranAioOutputComplex64(line, re: f64, im: f64) => line.complex([re, im], DOUBLE);
    _FortranAioOutputLogical(line, value: bool) => line.logical(value);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _FortranAioOutputAscii(
    line: &mut Line,
    text: *const u8,
    length: usize,
) -> bool {
    // SAFETY: the text has that length.
    unsafe { line.characters(text, length) };
    true
}

#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe extern "C" fn _FortranAioOutputDescriptor(line: &mut Line, array: Array) -> bool {
    for element in (0..array.count()).map(|index| array.element(index)) {
        // SAFETY: the code, one of `ISO_Fortran_binding.h`'s, gives the element's type.
        unsafe {
            match array.type_code() {
                7 => line.integer(*element.cast::<i8>()),
                8 => line.integer(*element.cast::<i16>()),
                9 => line.integer(*element.cast::<i32>()),
                10 => line.integer(*element.cast::<i64>()),
                12..=15 | 39 => line.logical(*element != 0),
                27 => line.real(*element.cast::<f32>(), SINGLE),
                28 => line.real(*element.cast::<f64>(), DOUBLE),
                34 => line.complex(*element.cast::<[f32; 2]>(), SINGLE),
                35 => line.complex(*element.cast::<[f64; 2]>(), DOUBLE),
                40 => line.characters(element, array.element_bytes()),
                code => stop_with_number(c"a kernel cannot print type code %lu\n", code.into()),
            }
        }
    }
    true
}
