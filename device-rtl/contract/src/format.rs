//! The conversions of a `printf` format. Both sides must find the same arguments in one.
//!
//! All is `#[inline]`, since the device runtime is made of its own crate's code alone.

/// No conversion is wider than this, whatever its format asks for.
pub const MAX_WIDTH: i32 = 1 << 20;

/// A width or a precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Given(i32),
    /// An `int` before the value, as `*` asks for.
    Passed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// `%%`, or a conversion that a GPU does not know, such as `%n`.
    Nothing,
    Int,
    Long,
    Pointer,
    Double,
    Text,
}

#[derive(Clone, Copy, Debug)]
pub struct Conversion<'a> {
    pub flags: &'a [u8],
    pub width: Number,
    /// Negative if there is none.
    pub precision: Number,
    pub length: &'a [u8],
    pub letter: u8,
}

#[inline]
fn take_while<'a>(format: &mut &'a [u8], wanted: impl Fn(u8) -> bool) -> &'a [u8] {
    let count = format.iter().take_while(|&&byte| wanted(byte)).count();
    format.split_off(..count).unwrap_or_default()
}

#[inline]
fn take_number(format: &mut &[u8]) -> Number {
    if !take_while(format, |byte| byte == b'*').is_empty() {
        return Number::Passed;
    }
    let digits = take_while(format, |byte| byte.is_ascii_digit()).iter();
    Number::Given(digits.fold(0, |sum, digit| (10 * sum + i32::from(digit - b'0')).min(MAX_WIDTH)))
}

impl<'a> Conversion<'a> {
    /// Takes the conversion that `format` starts with, after its `%`.
    #[inline]
    pub fn take(format: &mut &'a [u8]) -> Self {
        let flags = take_while(format, |byte| matches!(byte, b'-' | b'+' | b' ' | b'#' | b'0'));
        let width = take_number(format);
        let has_precision = !take_while(format, |byte| byte == b'.').is_empty();
        let precision = if has_precision { take_number(format) } else { Number::Given(-1) };
        let length =
            take_while(format, |byte| matches!(byte, b'h' | b'l' | b'j' | b'z' | b't' | b'L'));
        let letter = format.split_off_first().copied().unwrap_or_default();
        Self { flags, width, precision, length, letter }
    }

    #[inline]
    pub fn value(&self) -> Value {
        match (self.letter, self.length) {
            (b'c', _) | (b'd' | b'i' | b'o' | b'u' | b'x' | b'X', [] | [b'h', ..]) => Value::Int,
            (b'd' | b'i' | b'o' | b'u' | b'x' | b'X', _) => Value::Long,
            (b'p', _) => Value::Pointer,
            (b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G', _) => Value::Double,
            (b's', _) => Value::Text,
            _ => Value::Nothing,
        }
    }
}
