//! The intrinsics that reduce an array, in the forms that flang does not write out: mostly those
//! with a `dim` that is not a constant, or with `back`.

use core::cmp::Ordering;
use core::ptr;

use super::File;
use super::arrays::{Array, Descriptor, Lines};
use super::elements::{Number, integer_code};
use super::numbers::norm;
use crate::arch;

/// The elements of one line that a mask selects, each with its place in the line.
#[derive(Clone, Copy)]
struct Line {
    array: Array,
    mask: Array,
    lines: Lines,
    number: usize,
}

const NO_MASK: Array = Array(ptr::null_mut());

impl Line {
    fn whole(array: Array, mask: Array) -> Self {
        Self { array, mask, lines: Lines { step: 1, length: array.count() }, number: 0 }
    }

    fn placed(self) -> impl DoubleEndedIterator<Item = (usize, Number)> + Clone {
        (0..self.lines.length).filter_map(move |place| {
            let index = self.lines.index(self.number, place);
            let is_selected = self.mask.if_present().is_none_or(|mask| mask.holds_at(index));
            is_selected.then(|| (place, self.array.number_at(index)))
        })
    }

    fn numbers(self) -> impl Iterator<Item = Number> + Clone {
        self.placed().map(|it| it.1)
    }

    fn count_true(self) -> usize {
        self.numbers().filter(|it| it.real() != 0.0).count()
    }

    /// Any number beats a NaN.
    fn best(self, wanted: Ordering, from_back: bool) -> Option<(usize, Number)> {
        self.placed().reduce(|best, next| {
            let wins = match next.1.compare(best.1) {
                Some(order) => order == wanted || order == Ordering::Equal && from_back,
                None => best.1.real().is_nan() && (from_back || !next.1.real().is_nan()),
            };
            if wins { next } else { best }
        })
    }

    fn extreme(self, wanted: Ordering) -> Number {
        self.best(wanted, false).map_or(self.array.limit(wanted == Ordering::Less), |it| it.1)
    }

    fn find(self, target: Array, from_back: bool) -> Option<(usize, Number)> {
        let target = target.number_at(0);
        let mut found = self.placed().filter(|it| it.1.compare(target) == Some(Ordering::Equal));
        if from_back { found.next_back() } else { found.next() }
    }
}

fn integers_like(array: Array, kind: i32) -> Descriptor {
    let element_bytes = kind as usize;
    Descriptor { element_bytes, type_code: integer_code(element_bytes), ..*array.header() }
}

fn reduce_lines(
    (result, elements): (Array, &Descriptor),
    (array, mask): (Array, Array),
    dimension: i32,
    reduce: impl Fn(Line) -> Number,
) {
    arch::forbid_redundant_execution();
    let others = array.extents().enumerate().filter(|it| it.0 + 1 != dimension as usize);
    result.make_result(elements, others.map(|it| it.1));
    let lines = array.lines(dimension);
    for number in 0..result.count() {
        result.set_number(number, reduce(Line { array, mask, lines, number }));
    }
}

macro_rules! along_lines {
    ($($name:ident($($mask:ident)?): $reduce:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(result: Array, array: Array, dimension: i32, _: File, _: u32, $($mask: Array)?) {
            let mask = [$($mask,)? NO_MASK][0];
            reduce_lines((result, array.header()), (array, mask), dimension, $reduce);
        }
    )*};
}

along_lines! {
    _FortranASumDim(mask): |line| {
        line.numbers().fold(Number::Integer(0), |a, b| a.combine(b, i64::wrapping_add, |a, b| a + b))
    };
    _FortranAProductDim(mask): |line| {
        line.numbers().fold(Number::Integer(1), |a, b| a.combine(b, i64::wrapping_mul, |a, b| a * b))
    };
    _FortranAMaxvalDim(mask): |line| line.extreme(Ordering::Greater);
    _FortranAMinvalDim(mask): |line| line.extreme(Ordering::Less);
    _FortranANorm2Dim(): |line| Number::Real(norm(line.numbers().map(Number::real)));
    _FortranAAnyDim(): |line| Number::Integer((line.count_true() > 0).into());
    _FortranAAllDim(): |line| Number::Integer((line.count_true() == line.lines.length).into());
}

#[unsafe(no_mangle)]
extern "C" fn _FortranACountDim(
    result: Array,
    array: Array,
    dimension: i32,
    kind: i32,
    _: File,
    _line: u32,
) {
    let count = |line: Line| Number::Integer(line.count_true() as i64);
    reduce_lines((result, &integers_like(array, kind)), (array, NO_MASK), dimension, count);
}

type Found = Option<(usize, Number)>;

fn give_subscripts(result: Array, array: Array, kind: i32, found: Found) {
    arch::forbid_redundant_execution();
    result.make_result(&integers_like(array, kind), [array.extents().count()].into_iter());
    for dimension in 0..result.count() {
        let lines = array.lines(dimension as i32 + 1);
        let subscript = found.map_or(0, |it| lines.line_and_place(it.0).1 + 1);
        result.set_number(dimension, Number::Integer(subscript as i64));
    }
}

fn place(found: Found) -> Number {
    Number::Integer(found.map_or(0, |it| it.0 as i64 + 1))
}

macro_rules! locations {
    ($($wanted:ident: $along:ident, $($whole:ident),*;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $along(
            result: Array,
            array: Array,
            kind: i32,
            dimension: i32,
            _: File,
            _line: u32,
            mask: Array,
            from_back: bool,
        ) {
            let best = |line: Line| place(line.best(Ordering::$wanted, from_back));
            reduce_lines((result, &integers_like(array, kind)), (array, mask), dimension, best);
        }

        $(
            #[unsafe(no_mangle)]
            extern "C" fn $whole(
                result: Array,
                array: Array,
                kind: i32,
                _: File,
                _line: u32,
                mask: Array,
                from_back: bool,
            ) {
                let best = Line::whole(array, mask).best(Ordering::$wanted, from_back);
                give_subscripts(result, array, kind, best);
            }
        )*
    )*};
}

locations! {
    Greater: _FortranAMaxlocDim, _FortranAMaxlocInteger4, _FortranAMaxlocInteger8,
        _FortranAMaxlocReal4, _FortranAMaxlocReal8;
    Less: _FortranAMinlocDim, _FortranAMinlocInteger4, _FortranAMinlocInteger8,
        _FortranAMinlocReal4, _FortranAMinlocReal8;
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAFindloc(
    result: Array,
    array: Array,
    target: Array,
    kind: i32,
    _: File,
    _line: u32,
    mask: Array,
    from_back: bool,
) {
    give_subscripts(result, array, kind, Line::whole(array, mask).find(target, from_back));
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAFindlocDim(
    result: Array,
    array: Array,
    target: Array,
    kind: i32,
    dimension: i32,
    _: File,
    _line: u32,
    mask: Array,
    from_back: bool,
) {
    let find = |line: Line| place(line.find(target, from_back));
    reduce_lines((result, &integers_like(array, kind)), (array, mask), dimension, find);
}

macro_rules! bits {
    ($($type:ty: $($name:ident from $start:literal by $operator:tt),*;)*) => {$($(
        #[unsafe(no_mangle)]
        extern "C" fn $name(array: Array, _: File, _: u32, _dimension: i32, mask: Array) -> $type {
            let places = Line::whole(array, mask).placed();
            places.fold($start, |bits, it| bits $operator array.integer_at(it.0) as $type)
        }
    )*)*};
}

bits! {
    i32: _FortranAIAll4 from -1 by &, _FortranAIAny4 from 0 by |, _FortranAIParity4 from 0 by ^;
    i64: _FortranAIAll8 from -1 by &, _FortranAIAny8 from 0 by |, _FortranAIParity8 from 0 by ^;
}
