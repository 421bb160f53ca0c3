//! A `printf` format and the values that it asks for, as the host gets them.

use core::ffi::VaList;

use ferry_contract::format::{Conversion, Number, Value};

use super::strings::string;
use crate::arch;
use crate::host::Message;

#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    format: &'a [u8],
    first: *const u8,
}

/// What a conversion takes, with the number of the argument if it gives one.
type Wanted = (Value, Option<u32>);

/// A `%n`: how much of the format comes before it, and its variable with the size of that.
pub type Count = (usize, *mut u8, usize);

#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
fn next_conversion<'a>(format: &mut &'a [u8]) -> Option<Conversion<'a>> {
    while *format.split_off_first()? != b'%' {}
    Some(Conversion::take(format))
}

/// For the width, the precision and the value, in that order.
fn wanted_by(conversion: &Conversion<'_>, index: u32) -> Wanted {
    match if index == 0 { conversion.width } else { conversion.precision } {
        _ if index == 2 => (conversion.value(), conversion.position),
        Number::Passed(position) => (Value::Int, position),
        Number::Given(_) => (Value::Nothing, None),
    }
}

/// # Safety
/// A value of that kind is next.
unsafe fn take(next: &mut *const u8, value: Value) -> u64 {
    let bytes = if value == Value::Int { 4 } else { 8 };
    let padding = next.addr().wrapping_neg() & (bytes.min(arch::WIDE_ARGUMENT_ALIGNMENT) - 1);
    let low = next.wrapping_add(padding).cast::<u32>();
    *next = low.wrapping_byte_add(bytes).cast();
    // SAFETY: the caller's contract.
    unsafe { u64::from(*low) | if bytes == 8 { u64::from(*low.add(1)) << 32 } else { 0 } }
}

impl<'a> Arguments<'a> {
    /// # Safety
    /// `format` is a C string, and the values that it asks for lie at `first` as variadic ones do.
    pub unsafe fn new(format: *const u8, first: *const u8) -> Self {
        // SAFETY: the caller's contract.
        Self { format: unsafe { string(format, usize::MAX) }, first }
    }

    /// # Safety
    /// As for `vprintf`.
    pub unsafe fn of_list(format: *const u8, list: VaList<'a>) -> Self {
        // SAFETY: on a GPU a list is the address of its values.
        unsafe { Self::new(format, core::mem::transmute::<VaList<'_>, *const u8>(list)) }
    }

    /// Only the format says how large the arguments before a numbered one are.
    #[inline(never)]
    #[unsafe(link_section = ".ferry.called")]
    fn numbered(&self, position: u32) -> *const u8 {
        let mut next = self.first;
        for earlier in 1..position {
            let mut rest = self.format;
            let conversions = core::iter::from_fn(|| next_conversion(&mut rest));
            let mut uses = conversions.filter_map(|conversion| {
                (0..3).map(|index| wanted_by(&conversion, index)).find(|it| it.1 == Some(earlier))
            });
            // SAFETY: the contract of `new`.
            unsafe { take(&mut next, uses.next().map_or(Value::Int, |it| it.0)) };
        }
        next
    }

    /// Writes the first `length` bytes of the format, and their values. Gives their last `%n`.
    #[inline(never)]
    #[unsafe(link_section = ".ferry.called")]
    pub fn write(&self, length: usize, message: &mut Message) -> Option<Count> {
        let mut rest = self.format.get(..length).unwrap_or(self.format);
        let (length, mut next, mut count) = (rest.len(), self.first, None);
        message.text(rest);
        while let Some(conversion) = next_conversion(&mut rest) {
            let mut precision = if let Number::Given(it) = conversion.precision { it } else { -1 };
            for index in 0..3 {
                let (value, position) = wanted_by(&conversion, index);
                if value == Value::Nothing {
                    continue;
                }
                next = position.map_or(next, |position| self.numbered(position));
                // SAFETY: the contract of `new`.
                let bits = unsafe { take(&mut next, value) };
                precision = if index == 1 { bits as i32 } else { precision };
                match value {
                    Value::Int => message.unit(bits),
                    // SAFETY: as above.
                    Value::Text | Value::WideText => unsafe {
                        message.text(text(bits as *const u8, value, precision as usize));
                    },
                    Value::Count => {
                        let mut so_far = self.format.iter().take(length - rest.len());
                        let before = so_far.rposition(|&byte| byte == b'%').unwrap_or(0);
                        count = Some((before, bits as *mut u8, count_bytes(conversion.length)));
                    }
                    _ => message.wide(bits),
                }
            }
        }
        count
    }
}

fn count_bytes(length: &[u8]) -> usize {
    match length {
        [b'h', b'h'] => 1,
        [b'h'] => 2,
        [] => 4,
        _ => 8,
    }
}

/// # Safety
/// `start` is null, or has `limit` characters, or ends sooner in a zero.
unsafe fn text<'a>(start: *const u8, kind: Value, limit: usize) -> &'a [u8] {
    // SAFETY: the caller's contract.
    unsafe {
        match kind {
            // As glibc has it.
            Value::Text if start.is_null() && limit >= 6 => b"(null)",
            _ if start.is_null() => b"",
            Value::Text => string(start, limit),
            _ => {
                let length = (0..limit).find(|&index| *start.cast::<u32>().add(index) == 0);
                core::slice::from_raw_parts(start, length.unwrap_or(limit) * size_of::<u32>())
            }
        }
    }
}
