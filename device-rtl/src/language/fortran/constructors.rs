//! Array constructors whose size or length flang cannot tell beforehand.

use super::File;
use super::arrays::{Array, release};
use crate::arch;
use crate::memory::heap;

/// flang gives it 80 bytes, and does not look into them.
#[repr(C)]
struct Constructor {
    result: Array,
    count: usize,
    capacity: usize,
    takes_length: bool,
}

impl Constructor {
    fn push(&mut self, value: *const u8, bytes: usize) {
        let (result, each) = (self.result, self.result.element_bytes());
        // SAFETY: the result has one dimension and room for `capacity` elements, and `value` has
        // that many bytes.
        unsafe {
            if self.count == self.capacity {
                self.capacity = 2 * self.capacity + 4;
                let (old, new) =
                    (result.header().base, heap::allocate_or_stop(self.capacity * each));
                if self.count != 0 {
                    new.copy_from_nonoverlapping(old, self.count * each);
                }
                release(old);
                (*result.0).base = new;
            }
            let (place, kept) = (result.header().base.add(self.count * each), bytes.min(each));
            place.copy_from_nonoverlapping(value, kept);
            place.add(kept).write_bytes(b' ', each - kept);
            self.count += 1;
            let dimension = &mut *result.dimension_list();
            (dimension.extent, dimension.stride_bytes) =
                (dimension.extent.max(self.count), each as isize);
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _FortranAInitArrayConstructorVector(
    constructor: *mut Constructor,
    result: Array,
    takes_length: bool,
    _: File,
    _line: u32,
) {
    arch::forbid_redundant_execution();
    let capacity = if result.is_allocated() { result.count() } else { 0 };
    // SAFETY: both are the caller's to change, and the result has one dimension.
    unsafe {
        let dimension = &mut *result.dimension_list();
        (dimension.lower_bound, dimension.extent) = (1, capacity);
        constructor.write(Constructor { result, count: 0, capacity, takes_length });
    }
}

#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
extern "C" fn _FortranAPushArrayConstructorValue(constructor: &mut Constructor, values: Array) {
    arch::forbid_redundant_execution();
    if core::mem::take(&mut constructor.takes_length) {
        // SAFETY: the result has no storage yet.
        unsafe { (*constructor.result.0).element_bytes = values.element_bytes() };
    }
    for index in 0..values.count() {
        constructor.push(values.element(index), values.element_bytes());
    }
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAPushArrayConstructorSimpleScalar(
    constructor: &mut Constructor,
    value: *const u8,
) {
    arch::forbid_redundant_execution();
    constructor.push(value, constructor.result.element_bytes());
}
