//! `std::cout`, `std::cerr` and `std::clog` of libstdc++. The host's own streams make the text.
//!
//! Code from the headers reads and sets a stream's format in place, so each has the host's layout.

use core::cell::UnsafeCell;

use ferry_contract::call::{CXX_OUTPUT, CxxFormat, CxxOutput, CxxStream};

use crate::arch;
use crate::failure::stop_with_number;
use crate::host;
use crate::language::c::strings::string;

#[repr(transparent)]
struct Stream(UnsafeCell<CxxStream>);

// SAFETY: as on the host, threads that change one stream's format at once get either's.
unsafe impl Sync for Stream {}

/// From a stream to its virtual base, `std::ios`.
const TO_BASE: isize = 8;
static TABLE: [isize; 4] = [TO_BASE, 0, 0, 0];

/// A `std::ctype<char>` that says that it has a table for `widen`, which changes nothing.
static CHARACTER_TYPES: [u8; 57 + 256] = {
    let (mut bytes, mut character) = ([1; _], 0);
    while character < 256 {
        bytes[57 + character] = character as u8;
        character += 1;
    }
    bytes
};

/// `std::ctype<char>::_M_widen_init`, which would fill that table.
#[unsafe(no_mangle)]
extern "C" fn _ZNKSt5ctypeIcE13_M_widen_initEv(_types: *const u8) {}

impl Stream {
    const fn new() -> Self {
        // SAFETY: it holds only numbers and raw pointers.
        let mut stream: CxxStream = unsafe { core::mem::zeroed() };
        let CxxFormat { flags, precision, fill, .. } = CxxFormat::FIRST;
        (stream.flags, stream.precision) = (flags, precision as i64);
        (stream.fill, stream.has_fill) = (fill, true);
        (stream.table, stream.character_types) = (&TABLE[3], CHARACTER_TYPES.as_ptr());
        Self(UnsafeCell::new(stream))
    }
}

#[unsafe(export_name = "_ZSt4cout")]
static OUT: Stream = Stream::new();
#[unsafe(export_name = "_ZSt4cerr")]
static ERROR: Stream = Stream::new();
#[unsafe(export_name = "_ZSt4clog")]
static LOG: Stream = Stream::new();

type Out = *mut CxxStream;

#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
fn output(stream: Out, what: CxxOutput, value: u64, text: &[u8]) -> Out {
    let Some(index) = [&OUT, &ERROR, &LOG].iter().position(|it| it.0.get() == stream) else {
        stop_with_number(c"a kernel can write to no stream but std::cout, cerr and clog\n", 0);
    };
    // SAFETY: it is one of the three.
    let format = unsafe {
        let CxxStream { flags, precision, width, fill, .. } = *stream;
        let is_padded = !matches!(what, CxxOutput::Unpadded | CxxOutput::Flush);
        if is_padded && width != 0 {
            (*stream).width = 0;
        }
        [flags.into(), precision as u64, if is_padded { width as u64 } else { 0 }, fill.into()]
    };
    host::post(CXX_OUTPUT, |message| {
        [index as u64, what as u64].iter().chain(&format).for_each(|&unit| message.unit(unit));
        message.wide(value);
        message.text(text);
    });
    stream
}

fn number(stream: Out, what: CxxOutput, bits: u64) -> Out {
    output(stream, what, bits, &[])
}

/// Exports each function under all the names that follow it.
macro_rules! operators {
    ($($parameters:tt $body:block $($name:literal)+;)*) => {$($(
        const _: () = {
            #[unsafe(export_name = $name)]
            #[allow(unused_unsafe)]
            unsafe extern "C" fn operator $parameters -> Out {
                arch::forbid_redundant_execution();
                // SAFETY: the library's contract for the function.
                unsafe { $body }
            }
        };
    )+)*};
}

// Without optimisation a program calls `operator<<`, and with it what that calls.
operators! {
    (out: Out, value: bool) { number(out, CxxOutput::Bool, value.into()) }
        "_ZNSolsEb" "_ZNSo9_M_insertIbEERSoT_";
    (out: Out, value: i16) { number(out, CxxOutput::Short, value as u64) } "_ZNSolsEs";
    (out: Out, value: i32) { number(out, CxxOutput::Int, value as u64) } "_ZNSolsEi";
    (out: Out, value: u16) { number(out, CxxOutput::UnsignedLong, value.into()) } "_ZNSolsEt";
    (out: Out, value: u32) { number(out, CxxOutput::UnsignedLong, value.into()) } "_ZNSolsEj";
    (out: Out, value: u64) { number(out, CxxOutput::Long, value) }
        "_ZNSolsEl" "_ZNSolsEx" "_ZNSo9_M_insertIlEERSoT_" "_ZNSo9_M_insertIxEERSoT_";
    (out: Out, value: u64) { number(out, CxxOutput::UnsignedLong, value) }
        "_ZNSolsEm" "_ZNSolsEy" "_ZNSo9_M_insertImEERSoT_" "_ZNSo9_M_insertIyEERSoT_";
    (out: Out, value: f32) { number(out, CxxOutput::Double, f64::from(value).to_bits()) } "_ZNSolsEf";
    (out: Out, value: f64) { number(out, CxxOutput::Double, value.to_bits()) }
        "_ZNSolsEd" "_ZNSo9_M_insertIdEERSoT_";
    (out: Out, value: *const u8) { number(out, CxxOutput::Pointer, value as u64) }
        "_ZNSolsEPKv" "_ZNSo9_M_insertIPKvEERSoT_";

    (out: Out, character: u8) { output(out, CxxOutput::Padded, 0, &[character]) }
        "_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_c"
        "_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_a"
        "_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_h";
    (out: Out, text: *const u8) {
        if text.is_null() { out } else { output(out, CxxOutput::Padded, 0, string(text, usize::MAX)) }
    }
        "_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc"
        "_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKa"
        "_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKh";
    (out: Out, text: *const u8, length: usize) { output(out, CxxOutput::Padded, 0, bytes(text, length)) }
        "_ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l";
    (out: Out, text: *const u8, length: usize) { output(out, CxxOutput::Unpadded, 0, bytes(text, length)) }
        "_ZNSo5writeEPKcl";
    (out: Out, character: u8) { output(out, CxxOutput::Unpadded, 0, &[character]) } "_ZNSo3putEc";

    (out: Out) { number(out, CxxOutput::Flush, 0) }
        "_ZNSo5flushEv" "_ZSt5flushIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_";
    (out: Out) { number(output(out, CxxOutput::Unpadded, 0, b"\n"), CxxOutput::Flush, 0) }
        "_ZSt4endlIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_";
    (out: Out, change: extern "C" fn(Out) -> Out) { change(out) } "_ZNSolsEPFRSoS_E";
    (out: Out, change: extern "C" fn(*mut u8) -> *mut u8) {
        change(out.byte_offset(TO_BASE).cast());
        out
    } "_ZNSolsEPFRSt8ios_baseS0_E";
}

/// # Safety
/// `start` has that many, or there are none.
unsafe fn bytes<'a>(start: *const u8, length: usize) -> &'a [u8] {
    // SAFETY: the caller's contract.
    if length == 0 { &[] } else { unsafe { core::slice::from_raw_parts(start, length) } }
}
