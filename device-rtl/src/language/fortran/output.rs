//! `write`, `print` and `flush`. The host gathers a statement's parts, and at its end has the program's
//! own Fortran runtime run it whole.

use core::slice;

use ferry_contract::call::{
    FORTRAN_BEGIN, FORTRAN_END, FORTRAN_ITEM, FORTRAN_MESSAGE, FORTRAN_SPECIFIER, FortranStatement,
};

use super::arrays::{Array, CHARACTER};
use crate::host::{self, Destination};
use crate::language::c::strings::string;

/// flang's handle of a statement: the position of its first message, above a bit for an internal file.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Statement(*const u8);

impl Statement {
    fn number(self) -> u64 {
        self.0 as u64 >> 1
    }

    fn is_internal(self) -> bool {
        self.0 as u64 & 1 != 0
    }
}

type Text = *const u8;

/// # Safety
/// `start` has that many bytes, or is null.
unsafe fn text<'a>(start: Text, length: usize) -> &'a [u8] {
    // SAFETY: the caller's contract.
    if start.is_null() { &[] } else { unsafe { slice::from_raw_parts(start, length) } }
}

/// A format is a scalar, or else an array of characters.
///
/// # Safety
/// They are flang's arguments.
unsafe fn format<'a>(start: Text, length: usize, array: Array) -> &'a [u8] {
    let whole = |it: Array| (it.header().base.cast_const(), it.count() * it.element_bytes());
    let (start, length) = array.if_present().map_or((start, length), whole);
    // SAFETY: the caller's contract.
    unsafe { text(start, length) }
}

/// `unit` is the length of the `variable` if there is one.
///
/// # Safety
/// `file` is null or a C string.
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe fn begin(
    kind: FortranStatement,
    (variable, unit): (Text, u64),
    format: &[u8],
    (file, line): (Text, u32),
) -> Statement {
    // SAFETY: the caller's contract.
    let file = if file.is_null() { &[] } else { unsafe { string(file, usize::MAX) } };
    let position = host::post(FORTRAN_BEGIN, |message| {
        [kind as u64, unit, line.into()].iter().for_each(|&unit| message.unit(unit));
        message.wide(variable as u64);
        message.text(file);
        message.text(format);
    });
    Statement((position << 1 | u64::from(!variable.is_null())) as Text)
}

fn external(unit: i32) -> (Text, u64) {
    (core::ptr::null(), unit as u64)
}

macro_rules! statements {
    ($($name:ident($($parameter:ident: $type:ty),*) = $kind:ident($unit:expr, $format:expr);)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type,)* file: Text, line: u32) -> Statement {
            // SAFETY: flang's contract.
            unsafe { begin(FortranStatement::$kind, $unit, $format, (file, line)) }
        }
    )*};
}

statements! {
    _FortranAioBeginExternalListOutput(unit: i32) = List(external(unit), &[]);
    _FortranAioBeginUnformattedOutput(unit: i32) = Unformatted(external(unit), &[]);
    _FortranAioBeginFlush(unit: i32) = Flush(external(unit), &[]);
    _FortranAioBeginExternalFormattedOutput(start: Text, length: usize, array: Array, unit: i32) =
        Formatted(external(unit), format(start, length, array));
    _FortranAioBeginInternalListOutput(variable: Text, bytes: u64, _scratch: Text, _room: usize) =
        InternalList((variable, bytes), &[]);
    _FortranAioBeginInternalFormattedOutput(
        variable: Text, bytes: u64, start: Text, length: usize, array: Array, _scratch: Text, _room: usize
    ) = InternalFormatted((variable, bytes), format(start, length, array));
}

/// `index` is into the contract's list.
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
fn specify(statement: Statement, index: u64, number: u64, text: &[u8]) -> bool {
    host::post(FORTRAN_SPECIFIER, |message| {
        message.unit(statement.number());
        message.unit(index);
        message.wide(number);
        message.text(text);
    });
    true
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioEnableHandlers(
    it: Statement,
    a: bool,
    b: bool,
    c: bool,
    d: bool,
    e: bool,
) {
    specify(it, 0, [a, b, c, d, e].iter().rfold(0, |bits, &bit| bits << 1 | u64::from(bit)), &[]);
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioSetPos(statement: Statement, position: u64) -> bool {
    specify(statement, 1, position, &[])
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAioSetRec(statement: Statement, record: u64) -> bool {
    specify(statement, 2, record, &[])
}

macro_rules! keywords {
    ($($name:ident = $index:literal;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(statement: Statement, start: Text, length: usize) -> bool {
            // SAFETY: the text has that length.
            specify(statement, $index, 0, unsafe { text(start, length) })
        }
    )*};
}

keywords! {
    _FortranAioSetAdvance = 3;
    _FortranAioSetDecimal = 4;
    _FortranAioSetDelim = 5;
    _FortranAioSetRound = 6;
    _FortranAioSetSign = 7;
}

/// `code` is one of `ISO_Fortran_binding.h`'s.
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
fn scalar(statement: Statement, code: u8, bytes: &[u8]) -> bool {
    host::post(FORTRAN_ITEM, |message| {
        [statement.number(), code.into(), bytes.len() as u64]
            .iter()
            .for_each(|&it| message.unit(it));
        message.text(bytes);
    });
    true
}

macro_rules! scalars {
    ($($name:ident($($part:ident: $type:ty),*) = $code:literal;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(statement: Statement, $($part: $type),*) -> bool {
            let value = [$($part),*];
            // SAFETY: those are its bytes.
            scalar(statement, $code, unsafe { text(value.as_ptr().cast(), size_of_val(&value)) })
        }
    )*};
}

scalars! {
    _FortranAioOutputInteger8(value: i8) = 7;
    _FortranAioOutputInteger16(value: i16) = 8;
    _FortranAioOutputInteger32(value: i32) = 9;
    _FortranAioOutputInteger64(value: i64) = 10;
    _FortranAioOutputInteger128(value: i128) = 11;
    _FortranAioOutputReal32(value: f32) = 27;
    _FortranAioOutputReal64(value: f64) = 28;
    _FortranAioOutputComplex32(re: f32, im: f32) = 34;
    _FortranAioOutputComplex64(re: f64, im: f64) = 35;
    _FortranAioOutputLogical(value: bool) = 39;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _FortranAioOutputAscii(
    statement: Statement,
    start: Text,
    length: usize,
) -> bool {
    // SAFETY: the text has that length.
    scalar(statement, CHARACTER, unsafe { text(start, length) })
}

#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
extern "C" fn _FortranAioOutputDescriptor(statement: Statement, array: Array) -> bool {
    let bytes = array.element_bytes();
    host::post(FORTRAN_ITEM, |message| {
        let start = [statement.number(), array.type_code().into(), bytes as u64];
        start.iter().for_each(|&unit| message.unit(unit));
        // SAFETY: each element has that many bytes.
        (0..array.count())
            .for_each(|index| message.text(unsafe { text(array.element(index), bytes) }));
    });
    true
}

#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe extern "C" fn _FortranAioGetIoMsg(statement: Statement, variable: *mut u8, length: usize) {
    // SAFETY: the reply has that length, or none.
    unsafe {
        host::call(FORTRAN_MESSAGE, Destination::At(variable), |message| {
            message.unit(statement.number());
            message.unit(length as u64);
        })
    };
}

#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
extern "C" fn _FortranAioEndIoStatement(statement: Statement) -> i32 {
    let write = |message: &mut host::Message| message.unit(statement.number());
    // SAFETY: the reply has the address and the length with which the statement began.
    unsafe { host::call(FORTRAN_END, Destination::Given, write) }.value as i32
}

#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
extern "C" fn __ferry_post__FortranAioEndIoStatement(statement: Statement) -> i32 {
    if statement.is_internal() {
        return _FortranAioEndIoStatement(statement);
    }
    host::post(FORTRAN_END, |message| message.unit(statement.number()));
    0
}
