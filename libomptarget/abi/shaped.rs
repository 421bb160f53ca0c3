//! Decodes a Fortran array whose elements may have gaps between them.
//!
//! The compiler stage puts numbers before such an item: 16 times an element's bytes plus the rank,
//! and then each dimension's count and stride in bytes. The item starts at its first element.

use ferry_mapping::{Dimension, Strided};
use ferry_terms::error::Result;

use crate::component::{Component, Items};

pub enum Shaped {
    Contiguous(Component),
    /// The component runs from its lowest address to its highest.
    WithGaps(Component, Strided),
}

/// # Safety
/// The arrays are the compiler's, and the numbers for `first` start at `head`.
#[inline]
pub unsafe fn decode(items: &Items, head: usize, first: Component) -> Result<Shaped> {
    // SAFETY: the caller's contract.
    let number = |index: usize| unsafe { *items.bases.add(head + index) } as isize;
    let (element, rank) = (number(0) / 16, number(0) as usize % 16);
    let axes = (0..rank).map(|axis| (number(1 + 2 * axis), number(2 + 2 * axis)));
    // An array that is not allocated has no address, and any bounds.
    if first.base == 0 || axes.clone().any(|(count, _)| count <= 0) {
        return Ok(Shaped::Contiguous(Component { size: 0, ..first }));
    }
    let axes = axes.filter(|&(count, _)| count > 1);
    let follows_on =
        |bytes: isize, (count, stride)| (stride == bytes).then_some(bytes.saturating_mul(count));
    if let Some(bytes) = axes.clone().try_fold(element, follows_on) {
        return Ok(Shaped::Contiguous(Component { size: bytes as i64, ..first }));
    }

    let (mut start, mut size, mut dimensions) = (first.start, element, Vec::new());
    for (count, stride) in axes.rev() {
        let reach = stride.saturating_mul(count - 1);
        start = start.wrapping_add_signed(reach.min(0));
        size = size.saturating_add(reach.saturating_abs());
        dimensions.push(Dimension { count: count as usize, stride: stride.unsigned_abs() });
    }
    let span = Component { start, size: size as i64, ..first };
    let item = span.item(span.range_from(start)?, span.base);
    Ok(Shaped::WithGaps(span, Strided::new(item, dimensions, element as usize)))
}
