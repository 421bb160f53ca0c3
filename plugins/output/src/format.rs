//! Makes text of a format and its arguments.

use std::ffi::{CString, c_char, c_int};

use ferry_contract::format::{Conversion, MAX_WIDTH, Number, Value};

/// The arguments of one call, in order.
pub trait Arguments {
    type Error;

    fn int(&mut self) -> Result<i32, Self::Error>;

    /// The bits of a `long`, a pointer or a `double`.
    fn wide(&mut self) -> Result<u64, Self::Error>;

    /// At most `limit` bytes of a string, without its last zero.
    fn text(&mut self, limit: usize) -> Result<Vec<u8>, Self::Error>;
}

pub fn format<A: Arguments>(mut format: &[u8], arguments: &mut A) -> Result<Vec<u8>, A::Error> {
    let mut text = Vec::new();
    while let Some(&byte) = format.split_off_first() {
        match byte {
            b'%' => text.extend(convert(&mut format, arguments)?),
            _ => text.push(byte),
        }
    }
    Ok(text)
}

/// Formats the conversion that `format` starts with, after its `%`. One that C does not have
/// stays as it is.
fn convert<A: Arguments>(format: &mut &[u8], arguments: &mut A) -> Result<Vec<u8>, A::Error> {
    let whole = *format;
    let conversion = Conversion::take(format);
    let Conversion { flags, length, letter, .. } = conversion;
    let mut resolve = |number| match number {
        Number::Given(number) => Ok(number),
        Number::Passed(_) => arguments.int().map(|number| number.clamp(-MAX_WIDTH, MAX_WIDTH)),
    };
    let (width, precision) = (resolve(conversion.width)?, resolve(conversion.precision)?);
    macro_rules! formatted {
        ($length:expr, $value:expr) => {{
            let specification = [b"%", flags, b"*.*", $length, &[letter, 0]].concat();
            let value = $value;
            // SAFETY: the specification ends in a zero, and takes two ints and a value of this type.
            with_buffer(|buffer, size| unsafe {
                libc::snprintf(buffer, size, specification.as_ptr().cast(), width, precision, value)
            })
        }};
    }
    Ok(match conversion.value() {
        Value::Nothing if letter == b'%' => b"%".to_vec(),
        Value::Nothing => [b"%", &whole[..whole.len() - format.len()]].concat(),
        Value::Count => Vec::new(),
        Value::Int if matches!((letter == b'c', length), (false, b"h" | b"hh") | (true, b"l")) => {
            formatted!(length, arguments.int()?)
        }
        Value::Int => formatted!(b"", arguments.int()?),
        Value::Long => formatted!(b"ll", arguments.wide()?),
        Value::Pointer => formatted!(b"", arguments.wide()? as usize),
        Value::Double => formatted!(b"", f64::from_bits(arguments.wide()?)),
        Value::Text => {
            let string = arguments.text(usize::try_from(precision).unwrap_or(usize::MAX))?;
            let string = CString::new(string).unwrap_or_default();
            formatted!(b"", string.as_ptr())
        }
        Value::WideText => {
            let bytes = arguments.text(usize::MAX)?;
            let characters = bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes);
            let string = Vec::from_iter(characters.chain([0]));
            formatted!(b"l", string.as_ptr())
        }
    })
}

/// `write` is `snprintf` with all but its first two arguments.
fn with_buffer(write: impl Fn(*mut c_char, usize) -> c_int) -> Vec<u8> {
    let mut text = vec![0_u8; 64];
    let length = usize::try_from(write(text.as_mut_ptr().cast(), text.len())).unwrap_or(0);
    if length >= text.len() {
        text.resize(length + 1, 0);
        write(text.as_mut_ptr().cast(), text.len());
    }
    text.truncate(length);
    text
}
