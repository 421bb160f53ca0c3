//! The intrinsics that reduce an array to a scalar. flang calls them where it does not optimise.

use super::arrays::Array;
use super::{File, Statement};

/// # Safety
/// The array's elements have type `T`.
unsafe fn selected<T: Copy>(array: Array, mask: Array) -> impl Iterator<Item = T> {
    let is_selected = move |index| mask.if_present().is_none_or(|mask| mask.holds_at(index));
    // SAFETY: the caller's contract.
    let values = unsafe { array.values() };
    values.enumerate().filter_map(move |(index, value)| is_selected(index).then_some(value))
}

macro_rules! fold {
    ($name:ident, $type:ty, $initial:expr, $combine:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            array: Array,
            _: File,
            _line: u32,
            _: i32,
            mask: Array,
        ) -> $type {
            // SAFETY: flang calls this one for an array of this type.
            unsafe { selected::<$type>(array, mask) }.fold($initial as $type, $combine)
        }
    };
}

macro_rules! numeric {
    ($($type:ty: $sum:ident, $product:ident, $maxval:ident, $minval:ident, $dot:ident;)*) => {$(
        fold!($sum, $type, 0, |a, b| a + b);
        fold!($product, $type, 1, |a, b| a * b);
        fold!($maxval, $type, <$type>::MIN, <$type>::max);
        fold!($minval, $type, <$type>::MAX, <$type>::min);

        #[unsafe(no_mangle)]
        unsafe extern "C" fn $dot(left: Array, right: Array, file: File, line: u32) -> $type {
            // SAFETY: the file's name is a C string, and the result has the type of one of the
            // arrays, so of both.
            unsafe {
                if left.type_code() != right.type_code() {
                    let message = c"dot_product of two different types needs -O1 or above";
                    Statement(file, line).fail(message.as_ptr());
                }
                let pairs = left.values::<$type>().zip(right.values::<$type>());
                pairs.fold(0 as $type, |sum, (a, b)| sum + a * b)
            }
        }
    )*};
}

numeric! {
    i32: _FortranASumInteger4, _FortranAProductInteger4, _FortranAMaxvalInteger4,
        _FortranAMinvalInteger4, _FortranADotProductInteger4;
    i64: _FortranASumInteger8, _FortranAProductInteger8, _FortranAMaxvalInteger8,
        _FortranAMinvalInteger8, _FortranADotProductInteger8;
    f32: _FortranASumReal4, _FortranAProductReal4, _FortranAMaxvalReal4, _FortranAMinvalReal4,
        _FortranADotProductReal4;
    f64: _FortranASumReal8, _FortranAProductReal8, _FortranAMaxvalReal8, _FortranAMinvalReal8,
        _FortranADotProductReal8;
}

#[unsafe(no_mangle)]
extern "C" fn _FortranACount(mask: Array, _: File, _line: u32, _dimension: i32) -> usize {
    (0..mask.count()).filter(|&index| mask.holds_at(index)).count()
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAAny(mask: Array, _: File, _line: u32, _dimension: i32) -> bool {
    (0..mask.count()).any(|index| mask.holds_at(index))
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAAll(mask: Array, _: File, _line: u32, _dimension: i32) -> bool {
    (0..mask.count()).all(|index| mask.holds_at(index))
}
