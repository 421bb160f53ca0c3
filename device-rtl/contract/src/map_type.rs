//! The bits of a list item's map type that both the compiler stage and the host runtime read.

pub const ALWAYS: u64 = 0x4;
pub const THROUGH_POINTER: u64 = 0x10;
pub const PARAMETER: u64 = 0x20;
pub const RETURNED: u64 = 0x40;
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

/// Ferry's own. With a null base the item is an absent `optional` argument, and maps nothing.
pub const MAY_BE_ABSENT: u64 = 1 << 47;

/// The index of the struct that holds the item.
pub fn parent_of(bits: u64) -> Option<usize> {
    ((bits >> 48) as usize).checked_sub(1)
}
