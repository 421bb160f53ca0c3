//! The intrinsics that only move elements, where flang does not write them out.

use super::File;
use super::arrays::{Array, CHARACTER, Lines};
use crate::arch;

/// Fills a new result with the element that `source` picks for each of its own.
fn gather(
    result: Array,
    model: Array,
    extents: impl Iterator<Item = usize>,
    mut source: impl FnMut(usize) -> *mut u8,
) {
    arch::forbid_redundant_execution();
    result.make_result(model.header(), extents);
    for index in 0..result.count() {
        // SAFETY: all the arguments' elements have one size.
        unsafe { result.element(index).copy_from(source(index), model.element_bytes()) };
    }
}

#[unsafe(no_mangle)]
extern "C" fn _FortranASpread(
    result: Array,
    source: Array,
    dimension: i32,
    copies: isize,
    _: File,
    _line: u32,
) {
    let (before, copies) = (dimension as usize - 1, copies.max(0) as usize);
    let extents =
        source.extents().take(before).chain([copies]).chain(source.extents().skip(before));
    let lines = Lines { length: copies, ..source.lines(dimension) };
    gather(result, source, extents, |index| source.element(lines.line_and_place(index).0));
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAPack(
    result: Array,
    source: Array,
    mask: Array,
    filler: Array,
    _: File,
    _line: u32,
) {
    let mut chosen = (0..source.count()).filter(|&index| mask.holds_at(index));
    let count = filler.if_present().map_or_else(|| chosen.clone().count(), Array::count);
    gather(result, source, [count].into_iter(), |index| {
        chosen.next().map_or_else(|| filler.element(index), |it| source.element(it))
    });
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAUnpack(
    result: Array,
    packed: Array,
    mask: Array,
    field: Array,
    _: File,
    _line: u32,
) {
    let mut taken = 0;
    gather(result, packed, mask.extents(), |index| {
        taken += usize::from(mask.holds_at(index));
        if mask.holds_at(index) { packed.element(taken - 1) } else { field.element(index) }
    });
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAReshape(
    result: Array,
    source: Array,
    shape: Array,
    padding: Array,
    order: Array,
    _: File,
    _line: u32,
) {
    let extent = |dimension| shape.integer_at(dimension).max(1) as usize;
    let extents = (0..shape.count()).map(|it| shape.integer_at(it).max(0) as usize);
    gather(result, source, extents, |index| {
        let subscript = |dimension| {
            (0..dimension).fold(index, |it, inner| it / extent(inner)) % extent(dimension)
        };
        let dimension =
            |turn| order.if_present().map_or(turn, |it| it.integer_at(turn) as usize - 1);
        let slowest_first = (0..shape.count()).rev().map(dimension);
        let place = slowest_first.fold(0, |place, it| place * extent(it) + subscript(it));
        match place.checked_sub(source.count()) {
            None => source.element(place),
            Some(beyond) => padding.element(beyond % padding.count().max(1)),
        }
    });
}

fn rotate(result: Array, source: Array, dimension: i32, shift: impl Fn(usize) -> i64) {
    let lines = source.lines(dimension);
    gather(result, source, source.extents(), |index| {
        let (line, place) = lines.line_and_place(index);
        let from = (place as i64 + shift(line)).rem_euclid(lines.length.max(1) as i64);
        source.element(lines.index(line, from as usize))
    });
}

#[unsafe(no_mangle)]
extern "C" fn _FortranACshift(
    result: Array,
    source: Array,
    shifts: Array,
    dimension: i32,
    _: File,
    _line: u32,
) {
    rotate(result, source, dimension, |line| shifts.integer_at(line));
}

#[unsafe(no_mangle)]
extern "C" fn _FortranACshiftVector(result: Array, source: Array, shift: i64, _: File, _line: u32) {
    rotate(result, source, 1, |_| shift);
}

fn shift(result: Array, source: Array, boundary: Array, dimension: i32, by: impl Fn(usize) -> i64) {
    rotate(result, source, dimension, &by);
    let (lines, bytes) = (source.lines(dimension), source.element_bytes());
    let blank = if source.type_code() == CHARACTER { b' ' } else { 0 };
    for index in 0..result.count() {
        let (line, place) = lines.line_and_place(index);
        if (0..lines.length as i64).contains(&(place as i64 + by(line))) {
            continue;
        }
        // SAFETY: all the arguments' elements have one size.
        unsafe {
            match boundary.if_present() {
                Some(it) => result.element(index).copy_from(it.element(line), bytes),
                None => result.element(index).write_bytes(blank, bytes),
            }
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAEoshift(
    result: Array,
    source: Array,
    shifts: Array,
    boundary: Array,
    dimension: i32,
    _: File,
    _line: u32,
) {
    shift(result, source, boundary, dimension, |line| shifts.integer_at(line));
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAEoshiftVector(
    result: Array,
    source: Array,
    by: i64,
    boundary: Array,
    _: File,
    _line: u32,
) {
    shift(result, source, boundary, 1, |_| by);
}
