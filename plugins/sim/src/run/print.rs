//! `printf` in a kernel. The C library formats each conversion, and the text goes to the program's
//! own `stdout`, in order with what the host prints.

use std::ffi::{CString, c_char, c_int};

use super::processor::{Fault, Processor};

unsafe extern "C" {
    static stdout: *mut libc::FILE;
}

/// No conversion is wider than this, whatever its format asks for.
const MAX_WIDTH: i64 = 1 << 20;

/// Gives the number of arguments, as CUDA's `printf` does.
pub fn print(processor: &mut Processor<'_>, format: u64, arguments: u64) -> Result<u64, Fault> {
    if format == 0 {
        return Ok(u64::MAX);
    }
    let format = processor.read_string(format, usize::MAX)?;
    let mut arguments = Arguments { processor, next: arguments, count: 0 };
    let (mut rest, mut text) = (&format[..], Vec::new());
    while let Some(&byte) = rest.split_off_first() {
        match byte {
            b'%' => text.extend(convert(&mut rest, &mut arguments)?),
            _ => text.push(byte),
        }
    }
    // SAFETY: the bytes are ours, and the stream is the C library's.
    unsafe { libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout) };
    Ok(arguments.count)
}

pub fn flush() {
    // SAFETY: the stream is the C library's.
    unsafe { libc::fflush(stdout) };
}

struct Arguments<'p, 'a> {
    processor: &'p mut Processor<'a>,
    next: u64,
    count: u64,
}

impl Arguments<'_, '_> {
    fn take<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        let address = self.next.next_multiple_of(N as u64);
        self.next = address + N as u64;
        self.count += 1;
        self.processor.read(address)
    }

    /// A width or a precision.
    fn number(&mut self, format: &mut &[u8]) -> Result<c_int, Fault> {
        let number = match take_any(format, b"*") {
            [] => take_any(format, b"0123456789")
                .iter()
                .fold(0, |number, digit| (10 * number + i64::from(digit - b'0')).min(MAX_WIDTH)),
            _ => i32::from_ne_bytes(self.take()?).into(),
        };
        Ok(number.clamp(-MAX_WIDTH, MAX_WIDTH) as c_int)
    }
}

fn take_any<'f>(format: &mut &'f [u8], bytes: &[u8]) -> &'f [u8] {
    let count = format.iter().take_while(|byte| bytes.contains(byte)).count();
    format.split_off(..count).unwrap_or_default()
}

/// Formats the conversion that `format` starts with, after its `%`. One that a GPU does not know,
/// such as `%n`, stays as it is.
fn convert(format: &mut &[u8], arguments: &mut Arguments<'_, '_>) -> Result<Vec<u8>, Fault> {
    let whole = *format;
    let flags = take_any(format, b"-+ #0");
    let width = arguments.number(format)?;
    let precision =
        if take_any(format, b".").is_empty() { -1 } else { arguments.number(format)? };
    let length = take_any(format, b"hljztL");
    let conversion = format.split_off_first().copied().unwrap_or_default();
    let specification = |length: &[u8]| [b"%", flags, b"*.*", length, &[conversion, 0]].concat();
    macro_rules! formatted {
        ($length:expr, $value:expr) => {{
            let (specification, value) = (specification($length), $value);
            // SAFETY: the specification ends in a zero, and takes two ints and a value of this type.
            with_buffer(|buffer, size| unsafe {
                libc::snprintf(buffer, size, specification.as_ptr().cast(), width, precision, value)
            })
        }};
    }
    Ok(match (conversion, length) {
        (b'%', _) => b"%".to_vec(),
        (b'd' | b'i' | b'o' | b'u' | b'x' | b'X', b"" | b"h" | b"hh") => {
            formatted!(length, i32::from_ne_bytes(arguments.take()?))
        }
        (b'd' | b'i' | b'o' | b'u' | b'x' | b'X', _) => {
            formatted!(b"ll", i64::from_ne_bytes(arguments.take()?))
        }
        (b'c', _) => formatted!(b"", i32::from_ne_bytes(arguments.take()?)),
        (b'p', _) => formatted!(b"", usize::from_ne_bytes(arguments.take()?)),
        (b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G', _) => {
            formatted!(b"", f64::from_ne_bytes(arguments.take()?))
        }
        (b's', _) => {
            let limit = usize::try_from(precision).unwrap_or(usize::MAX);
            let string = match u64::from_ne_bytes(arguments.take()?) {
                0 => b"(null)".to_vec(),
                address => arguments.processor.read_string(address, limit)?,
            };
            let string = CString::new(string).unwrap_or_default();
            formatted!(b"", string.as_ptr())
        }
        _ => [b"%", &whole[..whole.len() - format.len()]].concat(),
    })
}

/// `write` is `snprintf` with all but its first two arguments.
fn with_buffer(write: impl Fn(*mut c_char, usize) -> c_int) -> Vec<u8> {
    let length = usize::try_from(write(std::ptr::null_mut(), 0)).unwrap_or(0);
    let mut text = vec![0_u8; length + 1];
    write(text.as_mut_ptr().cast(), text.len());
    text.truncate(length);
    text
}
