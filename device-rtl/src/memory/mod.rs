//! Memory that a kernel allocates.

mod allocators;
pub mod heap;
pub mod stack;

/// Enough for any type that is not over-aligned, and what the compiler assumes.
pub const ALIGNMENT: usize = 16;
