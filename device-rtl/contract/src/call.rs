//! The kinds of message on the [channel](crate::channel), each with its units and its reply.
//!
//! A *stream* is a number of 64 bits: [`STANDARD_OUTPUT`], [`STANDARD_ERROR`] or the host's `FILE *`.
//! *Arguments* are a `printf` format as a text, and then a unit for each `int` that its
//! [conversions](crate::format) take, a number of 64 bits for each wider value, and a text for each string.

pub const STANDARD_OUTPUT: u64 = 1;
pub const STANDARD_ERROR: u64 = 2;

/// Nothing. The reply is the next part of the mailbox's last one.
pub const MORE: u8 = 0;

/// A stream and arguments. The reply is what `fprintf` returns.
pub const PRINT: u8 = 1;
/// The most bytes to reply with, in 64 bits, and arguments. The reply is their whole length and text.
pub const FORMAT: u8 = 2;
/// A stream and a text. The reply is the number of bytes that were written.
pub const WRITE: u8 = 3;
/// A stream, or zero for all. The reply is what `fflush` returns.
pub const FLUSH: u8 = 4;
/// The bytes of a `float` or a `double`, and a text. The reply is the bits of the number that it starts
/// with, as a `double`, the length of that as the address, and one byte if it is out of range.
pub const PARSE_REAL: u8 = 5;

/// One of [`CXX_STREAMS`], one of [`CXX_OUTPUTS`], the stream's [`CxxFormat`] as four units, a value of
/// 64 bits and a text.
pub const CXX_OUTPUT: u8 = 6;

/// One of [`FORTRAN_STATEMENTS`], its unit or else the length of its variable, its line, the variable's
/// address in 64 bits, its file and its format. The message's position then stands for the statement,
/// and is the first unit of those below.
pub const FORTRAN_BEGIN: u8 = 7;
/// One of [`FORTRAN_SPECIFIERS`], a number of 64 bits, and a text.
pub const FORTRAN_SPECIFIER: u8 = 8;
/// The type's code, the bytes of an element, and a text for each element.
pub const FORTRAN_ITEM: u8 = 9;
/// The length of `iomsg`. It runs the statement, and the reply is the message if that has failed.
pub const FORTRAN_MESSAGE: u8 = 10;
/// It runs the statement, unless that has been done. The reply is `iostat`, with the address and the
/// contents of an internal file.
pub const FORTRAN_END: u8 = 11;

// The host's own libraries do the work. The compiler stage lists these in its table of entries.

pub const CXX_STREAMS: [&str; 3] = ["_ZSt4cout", "_ZSt4cerr", "_ZSt4clog"];

/// Indexes [`CXX_OUTPUTS`].
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum CxxOutput {
    Double,
    Padded,
    Unpadded,
    Flush,
    Bool,
    Short,
    Int,
    Long,
    UnsignedLong,
    Pointer,
}

pub const CXX_OUTPUTS: [&str; 10] = [
    "_ZNSolsEd",
    "_ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l",
    "_ZNSo5writeEPKcl",
    "_ZNSo5flushEv",
    "_ZNSolsEb",
    "_ZNSolsEs",
    "_ZNSolsEi",
    "_ZNSolsEl",
    "_ZNSolsEm",
    "_ZNSolsEPKv",
];

/// libstdc++'s `std::ostream`, as far as code from its headers looks into one.
#[repr(C)]
pub struct CxxStream {
    pub table: *const isize,
    _base_table: usize,
    pub precision: i64,
    pub width: i64,
    pub flags: u32,
    _base: [u32; 47],
    _tie: usize,
    pub fill: u8,
    pub has_fill: bool,
    _buffer: usize,
    pub character_types: *const u8,
    _facets: [usize; 2],
}

#[derive(Clone, Copy)]
pub struct CxxFormat {
    pub flags: u32,
    pub precision: i32,
    pub width: i32,
    pub fill: u8,
}

impl CxxFormat {
    /// Decimal numbers, and skipping white space.
    pub const FIRST: Self = Self { flags: 0x1002, precision: 6, width: 0, fill: b' ' };
}

/// Indexes [`FORTRAN_STATEMENTS`].
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum FortranStatement {
    List,
    Unformatted,
    Flush,
    Formatted,
    InternalList,
    InternalFormatted,
}

pub const FORTRAN_STATEMENTS: [&str; 6] = [
    "_FortranAioBeginExternalListOutput",
    "_FortranAioBeginUnformattedOutput",
    "_FortranAioBeginFlush",
    "_FortranAioBeginExternalFormattedOutput",
    "_FortranAioBeginInternalListOutput",
    "_FortranAioBeginInternalFormattedOutput",
];

/// The first takes five bits, the next two a number, and the others a text.
pub const FORTRAN_SPECIFIERS: [&str; 8] = [
    "_FortranAioEnableHandlers",
    "_FortranAioSetPos",
    "_FortranAioSetRec",
    "_FortranAioSetAdvance",
    "_FortranAioSetDecimal",
    "_FortranAioSetDelim",
    "_FortranAioSetRound",
    "_FortranAioSetSign",
];

pub const FORTRAN_OUTPUT: &str = "_FortranAioOutputDescriptor";
pub const FORTRAN_GET_MESSAGE: &str = "_FortranAioGetIoMsg";
pub const FORTRAN_END_STATEMENT: &str = "_FortranAioEndIoStatement";

/// Before the name of a function, it names the form that does not wait for the result.
pub const UNANSWERED_PREFIX: &str = "__ferry_post_";

pub const FORTRAN_BEGIN_PREFIX: &str = "_FortranAioBegin";

/// Before the name of one of the host's functions, it names a host device's pointer to that.
pub const HOST_POINTER_PREFIX: &str = "__ferry_host";
