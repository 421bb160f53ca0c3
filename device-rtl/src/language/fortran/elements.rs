//! Reads and writes an array's numbers, whatever their kind.

use core::cmp::Ordering;

use super::arrays::Array;
use crate::failure::stop_with_number;

// `ISO_Fortran_binding.h`'s codes.
const INTEGER_OF_ONE_BYTE: u8 = 7;
const INTEGER_OF_EIGHT_BYTES: u8 = 10;
const LOGICAL_OF_TWO_BYTES: u8 = 13;
const LOGICAL_OF_EIGHT_BYTES: u8 = 15;
const SINGLE: u8 = 27;
const DOUBLE: u8 = 28;
const LOGICAL_OF_ONE_BYTE: u8 = 39;

/// A logical is an integer, 0 or 1.
#[derive(Clone, Copy)]
pub enum Number {
    Integer(i64),
    Real(f64),
}

impl Number {
    pub fn real(self) -> f64 {
        match self {
            Self::Integer(it) => it as f64,
            Self::Real(it) => it,
        }
    }

    pub fn compare(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => Some(a.cmp(&b)),
            _ => self.real().partial_cmp(&other.real()),
        }
    }

    pub fn combine(
        self,
        other: Self,
        integers: impl Fn(i64, i64) -> i64,
        reals: impl Fn(f64, f64) -> f64,
    ) -> Self {
        match (self, other) {
            (Self::Integer(a), Self::Integer(b)) => Self::Integer(integers(a, b)),
            _ => Self::Real(reals(self.real(), other.real())),
        }
    }
}

pub fn integer_code(bytes: usize) -> u8 {
    INTEGER_OF_ONE_BYTE + bytes.trailing_zeros() as u8
}

impl Array {
    pub fn integer_at(self, index: usize) -> i64 {
        let element = self.element(index);
        // SAFETY: the element has that size.
        unsafe {
            match self.element_bytes() {
                1 => element.cast::<i8>().read().into(),
                2 => element.cast::<i16>().read().into(),
                4 => element.cast::<i32>().read().into(),
                _ => element.cast::<i64>().read(),
            }
        }
    }

    pub fn number_at(self, index: usize) -> Number {
        let element = self.element(index);
        match self.type_code() {
            // SAFETY: the element has that type.
            SINGLE => Number::Real(unsafe { element.cast::<f32>().read() }.into()),
            // SAFETY: the element has that type.
            DOUBLE => Number::Real(unsafe { element.cast::<f64>().read() }),
            INTEGER_OF_ONE_BYTE..=INTEGER_OF_EIGHT_BYTES => Number::Integer(self.integer_at(index)),
            LOGICAL_OF_ONE_BYTE | LOGICAL_OF_TWO_BYTES..=LOGICAL_OF_EIGHT_BYTES => {
                Number::Integer(self.holds_at(index).into())
            }
            _ => stop_with_number(
                c"in a kernel, this form of an intrinsic takes only integers and reals up to kind 8\n",
                0,
            ),
        }
    }

    pub fn set_number(self, index: usize, number: Number) {
        let element = self.element(index);
        // SAFETY: the element has that type, and an integer's low bytes come first.
        unsafe {
            match (self.type_code(), number) {
                (SINGLE, _) => element.cast::<f32>().write(number.real() as f32),
                (DOUBLE, _) | (_, Number::Real(_)) => element.cast::<f64>().write(number.real()),
                (_, Number::Integer(it)) => {
                    let bytes = i128::from(it).to_le_bytes();
                    element.copy_from_nonoverlapping(bytes.as_ptr(), self.element_bytes());
                }
            }
        }
    }

    /// The largest number that an element can hold, or the lowest.
    pub fn limit(self, is_largest: bool) -> Number {
        let sign = if is_largest { 1.0 } else { -1.0 };
        let largest = i64::MAX >> (64 - 8 * self.element_bytes().min(8));
        match self.type_code() {
            SINGLE => Number::Real(sign * f64::from(f32::MAX)),
            DOUBLE => Number::Real(sign * f64::MAX),
            _ => Number::Integer(if is_largest { largest } else { -largest - 1 }),
        }
    }
}
