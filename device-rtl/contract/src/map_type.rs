//! The bits of a list item's map type that both the compiler stage and the host runtime read.

pub const PARAMETER: u64 = 0x20;
pub const LITERAL: u64 = 0x100;
pub const IMPLICIT: u64 = 0x200;

/// The item's start points to an offset, a count and a stride in bytes for each dimension, and
/// then to the same for the element.
pub const STRIDED: u64 = 1 << 44;

/// Ferry's own, beside [`STRIDED`]. The item's base is its first element, so the offsets mean
/// nothing, and the first of them holds the number of dimensions.
pub const EXACTLY_STRIDED: u64 = 1 << 45;

/// Ferry's own. A pointer that is just past the end of mapped data is translated with that data.
pub const MAY_BE_END: u64 = 1 << 46;
