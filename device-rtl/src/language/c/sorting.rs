//! `qsort` and `bsearch`.

use crate::arch;

type Order = unsafe extern "C" fn(*const u8, *const u8) -> i32;

/// A heapsort, which needs no memory and no recursion.
#[unsafe(no_mangle)]
unsafe extern "C" fn qsort(base: *mut u8, count: usize, bytes: usize, order: Order) {
    arch::forbid_redundant_execution();
    let at = |index: usize| base.wrapping_add(index * bytes);
    // SAFETY: both are elements of the array.
    let is_less = |a, b| unsafe { order(at(a), at(b)) } < 0;
    // SAFETY: as above.
    let swap = |a, b| (0..bytes).for_each(|n| unsafe { at(a).add(n).swap(at(b).add(n)) });
    let (mut unheaped, mut end) = (count / 2, count);
    while end > 1 {
        if unheaped > 0 {
            unheaped -= 1;
        } else {
            end -= 1;
            swap(0, end);
        }
        let mut parent = unheaped;
        while 2 * parent + 1 < end {
            let left = 2 * parent + 1;
            let child = left + usize::from(left + 1 < end && is_less(left, left + 1));
            if !is_less(parent, child) {
                break;
            }
            swap(parent, child);
            parent = child;
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn bsearch(
    key: *const u8,
    base: *const u8,
    count: usize,
    bytes: usize,
    order: Order,
) -> *const u8 {
    let (mut low, mut high) = (0, count);
    while low < high {
        let middle = low.midpoint(high);
        let element = base.wrapping_add(middle * bytes);
        // SAFETY: it is an element of the array.
        match unsafe { order(key, element) } {
            0 => return element,
            ..0 => high = middle,
            _ => low = middle + 1,
        }
    }
    core::ptr::null()
}
