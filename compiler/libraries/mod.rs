//! Lets kernels use what a shared library defines, as [`ferry_contract::lending`] lays out.
//!
//! A file cannot know whether it will be part of a library, so each offers what others can name.

pub mod borrow;
pub mod carry;
pub mod lend;

use std::ffi::CStr;

/// It takes a unit from a GPU's step of the compiler to the host's.
const UNIT_NOTE: &CStr = c"ferry.unit";

/// In a unit, a function or a constant is named `NAME`, this, `PROCESSOR`, this, and the unit's mark.
/// So the linker takes it for no other, and [`borrow`] chooses.
const LENT: &str = "$lent$";

/// In a unit, a constant whose name starts so points to a variable of the library.
const LENT_VARIABLE: &str = "__ferry_lent_variable_";
