//! Decodes a list item of `target update` that has a stride, or gaps between its rows.
//!
//! For `m[1:3:2][2:4]` in `double m[8][8]` clang passes `{1, 3, 128}, {2, 4, 8}, {0, 1, 8}`: an
//! offset in elements, a count and a stride in bytes for each dimension, and then the element. The
//! size of a row, which the outer offset needs, is the stride over the step. The step is passed
//! only as part of the item's name. The compiler stage passes the first element's address instead.

use std::sync::Once;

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

/// The dimensions, and the size of an element.
///
/// # Safety
/// The component is the compiler's, and is strided.
unsafe fn read_axes(component: &Component) -> Option<(Vec<Axis>, usize)> {
    let first = component.start as *const Axis;
    if component.kind.contains(MapType::EXACTLY_STRIDED) {
        // SAFETY: that many dimensions come before the element.
        let all = unsafe { std::slice::from_raw_parts(first, (*first).offset + 1) };
        return all.split_last().map(|(element, axes)| (axes.to_vec(), element.stride));
    }
    let mut axes: Vec<Axis> = Vec::new();
    while axes.len() <= MOST_DIMENSIONS {
        // SAFETY: the entry for the element has not come yet.
        let axis = unsafe { first.add(axes.len()).read() };
        // The size is the number of entries if the innermost length is constant, else its bytes.
        let is_last = |inner: &Axis| {
            [axes.len() + 1, inner.count.wrapping_mul(axis.stride)]
                .contains(&(component.size as usize))
        };
        if (axis.offset, axis.count) == (0, 1) && axes.last().is_some_and(is_last) {
            return Some((axes, axis.stride));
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
fn first_offset(axes: &[Axis], element: usize, expression: Option<&str>) -> Option<usize> {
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
    let (inner, outer) = axes.split_last()?;
    let mut offset = inner.offset.checked_mul(element)?;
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
    let axes = unsafe { read_axes(&component) };
    let (axes, element) = axes.ok_or_else(|| refusal("Update one row at a time."))?;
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
            None => first_offset(&axes, element, expression.as_deref())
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
        let axes =
            [Axis { offset: 1, count: 3, stride: 128 }, Axis { offset: 2, count: 4, stride: 8 }];
        assert_eq!(first_offset(&axes, 8, Some("m[1:3:2][2:4]")), Some(64 + 16));
        assert_eq!(first_offset(&axes, 8, Some("m[1:3:k][2:4]")), None);
    }
}
