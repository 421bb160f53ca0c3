//! Decodes a list item of `target update` that has a stride, or gaps between its rows.
//!
//! For `m[1:3:2][2:4]` in `double m[8][8]` clang passes `{1, 3, 128}, {2, 4, 8}, {0, 1, 8}`: an
//! offset in elements, a count and a stride in bytes for each dimension, and then the element. The
//! size of a row, which the outer offset needs, is the stride over the step. The step is passed
//! only as part of the item's name. The compiler stage passes the first element's address instead.
//!
//! clang 23 passes `{64, 3, 128}, {16, 4, 8}, {0, 8, 1}`, all in bytes.

use std::sync::Once;

use crate::compiler_of::counts_strides_in_bytes;
use crate::component::{Component, Items, MapType};
use ferry_mapping::{Dimension, Strided};
use ferry_terms::address::HostRange;
use ferry_terms::error::{Error, Result};

const MOST_DIMENSIONS: usize = 16;

#[repr(C)]
#[derive(Clone, Copy)]
struct Axis {
    offset: usize,
    count: usize,
    stride: usize,
}

struct Shape {
    axes: Vec<Axis>,
    element_bytes: usize,
    offsets_are_bytes: bool,
}

/// A data construct has no version, and for `char` the two forms look alike. `names_bytes` is what
/// the calling file says of its compiler.
///
/// # Safety
/// The component is the compiler's, and is strided.
unsafe fn read_shape(component: &Component, names_bytes: impl Fn() -> bool) -> Option<Shape> {
    let (first, size) = (component.start as *const Axis, component.size as usize);
    if component.kind.contains(MapType::EXACTLY_STRIDED) {
        // SAFETY: that many dimensions come before the element.
        let all = unsafe { std::slice::from_raw_parts(first, (*first).offset + 1) };
        let (element, axes) = all.split_last()?;
        return Some(Shape {
            axes: axes.to_vec(),
            element_bytes: element.stride,
            offsets_are_bytes: false,
        });
    }
    let (mut axes, names_bytes): (Vec<Axis>, _) = (Vec::new(), names_bytes());
    while axes.len() <= MOST_DIMENSIONS {
        // SAFETY: the entry for the element has not come yet.
        let axis = unsafe { first.add(axes.len()).read() };
        if let Some(inner) = axes.last().filter(|_| axis.offset == 0) {
            // The size is the number of entries. Before clang 23 it is the innermost length's bytes, if
            // that is not constant.
            let is_counted = size == axes.len() + 1;
            if is_counted && axis.stride == 1 && (names_bytes || ![1, size].contains(&axis.count)) {
                return Some(Shape { axes, element_bytes: axis.count, offsets_are_bytes: true });
            }
            let is_measured = !names_bytes && size == inner.count.wrapping_mul(axis.stride);
            if axis.count == 1 && (is_counted || is_measured) {
                return Some(Shape { axes, element_bytes: axis.stride, offsets_are_bytes: false });
            }
        }
        axes.push(axis);
    }
    None
}

/// The texts in the brackets that end `expression`, each split at its colons.
fn subscripts(expression: &str) -> Vec<Vec<&str>> {
    let (mut groups, mut depth, mut end) = (Vec::<Vec<&str>>::new(), 0, 0);
    for (at, character) in expression.char_indices().rev() {
        match (character, depth) {
            (']', 0) => {
                groups.insert(0, Vec::new());
                (depth, end) = (1, at);
            }
            (_, 0) => break,
            ('[' | ':', 1) => {
                groups[0].insert(0, expression[at + 1..end].trim());
                (depth, end) = (i32::from(character == ':'), at);
            }
            (']' | ')', _) => depth += 1,
            ('[' | '(', _) => depth -= 1,
            _ => {}
        }
    }
    groups
}

/// Bytes from the array's start to the first element that moves.
fn first_offset(shape: &Shape, expression: Option<&str>) -> Option<usize> {
    let Shape { axes, element_bytes, offsets_are_bytes } = shape;
    let written = expression.map(subscripts).unwrap_or_default();
    let (lost, written) = written.split_at(written.len().saturating_sub(axes.len()));
    if lost.iter().any(|subscript| subscript != &["0"]) {
        static WARNED: Once = Once::new();
        WARNED.call_once(|| {
            log::warn!(
                "the compiler does not pass the leading subscripts of {}\n  Unless they select a \
                 pointer, the wrong elements move. Write [i:1] for [i].",
                expression.unwrap_or_default()
            );
        });
    }
    if *offsets_are_bytes {
        return axes.iter().try_fold(0, |sum: usize, axis| sum.checked_add(axis.offset));
    }
    let (inner, outer) = axes.split_last()?;
    let mut offset = inner.offset.checked_mul(*element_bytes)?;
    for (index, axis) in outer.iter().enumerate().filter(|(_, axis)| axis.offset != 0) {
        let step = written.get(index).and_then(|subscript| subscript.get(2));
        let step = step.map_or(Some(1), |step| step.parse().ok())?;
        offset = offset.checked_add(axis.offset.checked_mul(axis.stride.checked_div(step)?)?)?;
    }
    Some(offset)
}

/// `None` if nothing moves.
///
/// # Safety
/// The arrays are the compiler's, have `count` entries, and the one at `index` is strided.
pub unsafe fn decode(items: &Items, count: usize, index: usize) -> Result<Option<Strided>> {
    // SAFETY: the caller's contract.
    let component_at = |index| unsafe { items.component(index) };
    let component = component_at(index);
    let expression = component.name().expression();
    let refusal = |advice: &str| {
        let name = expression.as_deref().unwrap_or("a strided section");
        Error::new(format!("the compiler does not tell enough of {name} to update it")).note(advice)
    };
    // SAFETY: the caller's contract.
    let shape = unsafe { read_shape(&component, || counts_strides_in_bytes(items.types as usize)) };
    let shape = shape.ok_or_else(|| refusal("Update one row at a time."))?;
    let (axes, element) = (&shape.axes, shape.element_bytes);
    if axes.iter().any(|axis| axis.count == 0) {
        return Ok(None);
    }

    let start =
        match component.parent().filter(|_| !component.kind.contains(MapType::THROUGH_POINTER)) {
            _ if component.kind.contains(MapType::EXACTLY_STRIDED) => Some(component.base),
            // The base is the struct's. Only the struct's own item says where its first member starts.
            Some(parent) => {
                if (0..count).filter(|&other| component_at(other).parent() == Some(parent)).count()
                    > 1
                {
                    return Err(refusal("Give each member of the struct an update of its own."));
                }
                Some(component_at(parent).start)
            }
            None => first_offset(&shape, expression.as_deref())
                // SAFETY: the caller's contract.
                .and_then(|it| unsafe { component.data_base() }.checked_add(it)),
        };
    let start =
        start.ok_or_else(|| refusal("Write the steps of the outer dimensions as numbers."))?;

    let reach =
        |bytes: usize, axis: &Axis| bytes.checked_add((axis.count - 1).checked_mul(axis.stride)?);
    let range = axes.iter().try_fold(element, reach).and_then(|bytes| HostRange::new(start, bytes));
    let range = range.ok_or_else(|| refusal("A length is negative, or has overflowed."))?;

    let moving = axes.iter().filter(|axis| axis.count > 1);
    let dimensions = moving.map(|&Axis { count, stride, .. }| Dimension { count, stride });
    Ok(Some(Strided::new(component.item(range, start), dimensions.collect(), element)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn subscripts_are_split_at_their_own_colons() {
        let expected = [vec!["i[1]"], vec!["(a ? b : c)", "n", "2"], vec!["", "4"]];
        assert_eq!(subscripts("s[7].m[i[1]][(a ? b : c):n:2][:4]"), expected);
    }

    #[test]
    fn an_outer_offset_counts_rows_and_not_steps() {
        let axes = vec![
            Axis { offset: 1, count: 3, stride: 128 },
            Axis { offset: 2, count: 4, stride: 8 },
        ];
        let shape = Shape { axes, element_bytes: 8, offsets_are_bytes: false };
        assert_eq!(first_offset(&shape, Some("m[1:3:2][2:4]")), Some(64 + 16));
        assert_eq!(first_offset(&shape, Some("m[1:3:k][2:4]")), None);
    }
}
