//! What the compiler stage's code for derived types calls.

use super::arrays::Array;
use crate::arch;
use crate::memory::heap;

#[unsafe(no_mangle)]
extern "C" fn __ferry_count_elements(array: Array) -> usize {
    if array.is_allocated() { array.count() } else { 0 }
}

#[unsafe(no_mangle)]
extern "C" fn __ferry_element(array: Array, index: usize) -> *mut u8 {
    array.element(index)
}

/// Makes the descriptor lead to a copy of the bytes that it led to, which may have had gaps.
#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe extern "C" fn __ferry_own_storage(array: Array) {
    arch::forbid_redundant_execution();
    if !array.is_allocated() {
        return;
    }
    let (count, bytes) = (array.count(), array.element_bytes());
    let copy = heap::allocate_or_stop(count * bytes);
    // SAFETY: the copy has room for each element, and the descriptor is the caller's to change.
    unsafe {
        for index in 0..count {
            copy.add(index * bytes).copy_from_nonoverlapping(array.element(index), bytes);
        }
        array.close_gaps();
        (*array.0).base = copy;
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __ferry_release_storage(array: Array) {
    arch::forbid_redundant_execution();
    // SAFETY: its variable has ended, or has been replaced.
    unsafe { array.deallocate() };
}
