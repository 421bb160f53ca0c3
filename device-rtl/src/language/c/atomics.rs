//! Atomics on a type that is too large for the hardware, such as a complex number.

use super::strings::memcmp;
use crate::locks::Lock;

const LOCK_BITS: u32 = 12;

#[unsafe(export_name = "__ferry_atomic_locks")]
static LOCKS: [Lock; 1 << LOCK_BITS] = [const { Lock::new() }; 1 << LOCK_BITS];

/// Objects seldom share one, whatever the distance between them.
fn lock_of(object: *const u8) -> &'static Lock {
    const GOLDEN_RATIO: usize = 0x9e37_79b9_7f4a_7c15;
    &LOCKS[object.addr().wrapping_mul(GOLDEN_RATIO) >> (usize::BITS - LOCK_BITS)]
}

#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe extern "C" fn __atomic_load(bytes: usize, object: *const u8, value: *mut u8, _order: i32) {
    // SAFETY: both have that many bytes.
    lock_of(object).with(|| unsafe { value.copy_from_nonoverlapping(object, bytes) });
}

#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe extern "C" fn __atomic_store(bytes: usize, object: *mut u8, value: *const u8, _order: i32) {
    // SAFETY: both have that many bytes.
    lock_of(object).with(|| unsafe { object.copy_from_nonoverlapping(value, bytes) });
}

#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe extern "C" fn __atomic_compare_exchange(
    bytes: usize,
    object: *mut u8,
    expected: *mut u8,
    desired: *const u8,
    _success_order: i32,
    _failure_order: i32,
) -> bool {
    // SAFETY: all three have that many bytes.
    lock_of(object).with(|| unsafe {
        let is_expected = memcmp(object, expected, bytes) == 0;
        if is_expected {
            object.copy_from_nonoverlapping(desired, bytes);
        } else {
            expected.copy_from_nonoverlapping(object, bytes);
        }
        is_expected
    })
}

#[unsafe(no_mangle)]
#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe extern "C" fn __atomic_exchange(
    bytes: usize,
    object: *mut u8,
    new: *const u8,
    old: *mut u8,
    _order: i32,
) {
    // SAFETY: all three have that many bytes. The last two may be the same.
    let exchange = |at| unsafe { *old.add(at) = object.add(at).replace(*new.add(at)) };
    lock_of(object).with(|| (0..bytes).for_each(exchange));
}
