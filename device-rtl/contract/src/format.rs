//! The conversions of a `printf` format. Both sides must find the same arguments in one.
//!
//! All is `#[inline]`, since the device runtime is made of its own crate's code alone.

/// No conversion is wider than this, whatever its format asks for.
pub const MAX_WIDTH: i32 = 1 << 20;

/// A width or a precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Number {
    Given(i32),
    /// An `int` before the value, as `*` asks for, or the argument with this number, as `*2$` does.
    Passed(Option<u32>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    /// `%%`, or a conversion that C does not have.
    Nothing,
    /// The pointer of `%n`, which never reaches the host.
    Count,
    Int,
    Long,
    Pointer,
    Double,
    Text,
    WideText,
}

#[derive(Clone, Copy, Debug)]
pub struct Conversion<'a> {
    /// The number of its argument, counted from one, as in `%2$d`.
    pub position: Option<u32>,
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
fn take_digits(format: &mut &[u8]) -> i32 {
    let digits = take_while(format, |byte| byte.is_ascii_digit()).iter();
    digits.fold(0, |sum, digit| (10 * sum + i32::from(digit - b'0')).min(MAX_WIDTH))
}

#[inline]
fn take_position(format: &mut &[u8]) -> Option<u32> {
    let mut rest = *format;
    let position = take_digits(&mut rest);
    (position > 0 && rest.split_off_first() == Some(&b'$')).then(|| {
        *format = rest;
        position as u32
    })
}

#[inline]
fn take_number(format: &mut &[u8]) -> Number {
    if take_while(format, |byte| byte == b'*').is_empty() {
        return Number::Given(take_digits(format));
    }
    Number::Passed(take_position(format))
}

impl<'a> Conversion<'a> {
    /// Takes the conversion that `format` starts with, after its `%`.
    #[inline]
    pub fn take(format: &mut &'a [u8]) -> Self {
        let position = take_position(format);
        let flags =
            take_while(format, |byte| matches!(byte, b'-' | b'+' | b' ' | b'#' | b'0' | b'\''));
        let width = take_number(format);
        let has_precision = !take_while(format, |byte| byte == b'.').is_empty();
        let precision = if has_precision { take_number(format) } else { Number::Given(-1) };
        let length = take_while(format, |byte| {
            matches!(byte, b'h' | b'l' | b'j' | b'z' | b't' | b'L' | b'q')
        });
        let letter = format.split_off_first().copied().unwrap_or_default();
        Self { position, flags, width, precision, length, letter }
    }

    #[inline]
    pub fn value(&self) -> Value {
        let is_integer = matches!(self.letter, b'b' | b'd' | b'i' | b'o' | b'u' | b'x' | b'X');
        match (self.letter, self.length) {
            (b'c', _) => Value::Int,
            (_, [] | [b'h', ..]) if is_integer => Value::Int,
            _ if is_integer => Value::Long,
            (b'p', _) => Value::Pointer,
            (b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G', _) => Value::Double,
            (b's', [b'l']) => Value::WideText,
            (b's', _) => Value::Text,
            (b'n', _) => Value::Count,
            _ => Value::Nothing,
        }
    }
}
