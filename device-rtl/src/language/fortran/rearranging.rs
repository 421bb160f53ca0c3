//! The intrinsics that only move elements, where flang does not write them out.

use super::File;
use super::arrays::Array;
use crate::arch;

/// Fills a new result with the element that `source` picks for each of its own.
fn gather(
    result: Array,
    model: Array,
    extents: impl Iterator<Item = usize>,
    mut source: impl FnMut(usize) -> *mut u8,
) {
    arch::forbid_redundant_execution();
    result.make_result(model, extents);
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
    let extents = source.extents().take(before).chain([copies]).chain(source.extents().skip(before));
    let inner = source.extents().take(before).product::<usize>().max(1);
    gather(result, source, extents, |index| {
        source.element(index % inner + index / inner / copies.max(1) * inner)
    });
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
        let subscript =
            |dimension| (0..dimension).fold(index, |it, inner| it / extent(inner)) % extent(dimension);
        let dimension = |turn| order.if_present().map_or(turn, |it| it.integer_at(turn) as usize - 1);
        let slowest_first = (0..shape.count()).rev().map(dimension);
        let place = slowest_first.fold(0, |place, it| place * extent(it) + subscript(it));
        match place.checked_sub(source.count()) {
            None => source.element(place),
            Some(beyond) => padding.element(beyond % padding.count().max(1)),
        }
    });
}
