//! `printf`. A call leaves its format and arguments in a [`Ring`], and the host makes the text.

use core::ffi::{CStr, VaList, c_char};
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use ferry_contract::format::{Conversion, Number, Value};
use ferry_contract::output::Ring;

use crate::arch;
use crate::from_host::FromHost;

/// Kept for the message of a thread that stops the kernel.
const SPARE_WORDS: u64 = 1024;

#[unsafe(export_name = "__ferry_output")]
#[unsafe(link_section = ".ferry.host")]
static RING: FromHost<Option<&Ring>> = FromHost::new(None);

/// Where the next record starts. The optimiser drops it from an image that never prints.
#[unsafe(export_name = "__ferry_output_cursor")]
#[unsafe(link_section = ".ferry.private")]
static CURSOR: AtomicU64 = AtomicU64::new(0);

/// The values that a format asks for, one after another.
#[derive(Clone, Copy)]
struct Arguments {
    next: *const u8,
    /// The alignment of those that have 8 bytes.
    wide_alignment: usize,
}

impl Arguments {
    /// # Safety
    /// The next one has that many bytes, which are 4 or 8.
    unsafe fn take(&mut self, bytes: usize) -> u64 {
        let alignment = bytes.min(self.wide_alignment);
        let padding = self.next.addr().wrapping_neg() & (alignment - 1);
        let low = self.next.wrapping_add(padding).cast::<u32>();
        self.next = low.wrapping_byte_add(bytes).cast();
        // SAFETY: the caller's contract.
        unsafe { u64::from(*low) | if bytes == 8 { u64::from(*low.add(1)) << 32 } else { 0 } }
    }
}

/// Stores the words that fall in its room, and counts them all.
struct Writer {
    ring: &'static Ring,
    position: u64,
    end: u64,
}

impl Writer {
    fn word(&mut self, value: u64) {
        if self.position < self.end {
            self.ring.word(self.position).store(value, Relaxed);
        }
        self.position += 1;
    }

    fn text(&mut self, text: &[u8]) {
        self.word(text.len() as u64);
        for bytes in text.chunks(size_of::<u64>()) {
            self.word(bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)));
        }
    }

    /// Gives the number of arguments.
    ///
    /// # Safety
    /// They are those that `format` asks for.
    #[inline(never)]
    #[unsafe(link_section = ".ferry.called")]
    unsafe fn record(&mut self, mut format: &[u8], mut arguments: Arguments) -> i32 {
        self.text(format);
        let mut count = 0;
        while let Some(&byte) = format.split_off_first() {
            if byte != b'%' {
                continue;
            }
            let conversion = Conversion::take(&mut format);
            let mut take = |bytes| {
                count += 1;
                // SAFETY: the format says that there is one of this size.
                unsafe { arguments.take(bytes) }
            };
            let mut resolve = |number| match number {
                Number::Given(number) => number,
                Number::Passed => {
                    let number = take(4);
                    self.word(number);
                    number as i32
                }
            };
            let (_, precision) = (resolve(conversion.width), resolve(conversion.precision));
            match conversion.value() {
                Value::Nothing => {}
                Value::Int => self.word(take(4)),
                Value::Long | Value::Pointer | Value::Double => self.word(take(8)),
                // SAFETY: it is null or a string, which ends or has `precision` bytes.
                Value::Text => self.text(unsafe { string(take(8) as _, precision as usize) }),
            }
        }
        count
    }
}

/// # Safety
/// `start` is null, or has `limit` bytes, or ends sooner in a zero.
unsafe fn string<'a>(start: *const u8, limit: usize) -> &'a [u8] {
    let start = if start.is_null() { c"(null)".as_ptr().cast() } else { start };
    // SAFETY: the caller's contract.
    unsafe {
        let length = (0..limit).find(|&index| *start.add(index) == 0).unwrap_or(limit);
        core::slice::from_raw_parts(start, length)
    }
}

/// Gives the position of that many words, if `spare` more would fit too.
///
/// It does not wait for the host, which may itself be waiting for a record of this wavefront.
fn reserve(ring: &Ring, words: u64, spare: u64) -> Option<u64> {
    let limit = ring.consumed.load(Acquire) + Ring::WORDS as u64 - spare;
    let advance = |start| Some(start + words).filter(|&end| end <= limit);
    CURSOR.try_update(Relaxed, Relaxed, advance).ok()
}

/// Gives the number of arguments, as `printf` does on NVIDIA's GPUs, or -1.
///
/// # Safety
/// `format` is null or a C string, and the arguments are those that it asks for.
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe fn append(format: *const c_char, arguments: Arguments, spare: u64) -> i32 {
    arch::forbid_redundant_execution();
    let Some(ring) = RING.get().filter(|_| !format.is_null()) else { return -1 };
    // SAFETY: the caller's contract.
    unsafe {
        let format = string(format.cast(), usize::MAX);
        let mut measure = Writer { ring, position: 1, end: 0 };
        measure.record(format, arguments);
        let words = measure.position;
        let Some(start) = reserve(ring, words, spare) else {
            ring.has_overflowed.store(1, Relaxed);
            return -1;
        };
        let mut writer = Writer { ring, position: start + 1, end: start + words };
        let count = writer.record(format, arguments);
        ring.word(start).store(words, Release);
        count
    }
}

fn fields_of<T>(record: &T) -> Arguments {
    Arguments { next: core::ptr::from_ref(record).cast(), wide_alignment: 8 }
}

/// Prints to the program's standard output.
///
/// # Safety
/// `arguments` is a `repr(C)` record of the values that `format` asks for.
pub unsafe fn print<T>(format: &CStr, arguments: &T) -> i32 {
    // SAFETY: the same contract.
    unsafe { append(format.as_ptr(), fields_of(arguments), SPARE_WORDS) }
}

/// [`print`], also when the program's own output has filled the ring.
///
/// # Safety
/// As for that.
pub unsafe fn print_last_words<T>(format: *const c_char, arguments: &T) {
    // SAFETY: the same contract.
    unsafe { append(format, fields_of(arguments), 0) };
}

/// Tells the host that the launch has failed, since its driver will see it end as any other.
pub fn announce_stop() {
    if let Some(ring) = RING.get() {
        ring.has_stopped.store(1, Release);
    }
}

#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe extern "C" fn printf(format: *const c_char, list: ...) -> i32 {
    // SAFETY: the same contract.
    unsafe { vprintf(format, list) }
}

/// # Safety
/// As for C's.
unsafe fn vprintf(format: *const c_char, list: VaList<'_>) -> i32 {
    // SAFETY: on this target a list is the address of values that are aligned to 4 bytes.
    unsafe {
        let next = core::mem::transmute::<VaList<'_>, *const u8>(list);
        append(format, Arguments { next, wide_alignment: 4 }, SPARE_WORDS)
    }
}
