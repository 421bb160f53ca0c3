//! Assignment through descriptors. The compiler stage sees to a derived type's components.

use core::ffi::c_char;
use core::ptr;

use super::Statement;
use super::arrays::{ALLOCATABLE, Array, CHARACTER, Descriptor, release};
use crate::arch;
use crate::memory::heap;

pub fn copy_elements(to: Array, from: Array) {
    let (count, bytes) = (to.count(), to.element_bytes().min(from.element_bytes()));
    let (written, read) = (to.footprint(), from.footprint());
    // Fortran evaluates the whole right side first: `a(2:n) = a(1:n-1)`.
    let overlaps = count > 1 && written.start < read.end && read.start < written.end;
    let staged = if overlaps { heap::allocate_or_stop(count * bytes) } else { ptr::null_mut() };
    // SAFETY: both have `count` elements of at least `bytes`, as has the staging block.
    unsafe {
        for index in 0..if overlaps { count } else { 0 } {
            staged.add(index * bytes).copy_from_nonoverlapping(from.element(index), bytes);
        }
        for index in 0..count {
            let source = if overlaps { staged.add(index * bytes) } else { from.element(index) };
            let target = to.element(index);
            target.copy_from(source, bytes);
            // Only a character variable can be longer than its value.
            target.add(bytes).write_bytes(b' ', to.element_bytes() - bytes);
        }
        heap::release(staged);
    }
}

#[inline(never)]
#[unsafe(link_section = ".ferry.called")]
unsafe fn assign(to: Array, from: Array, takes_length: bool, statement: Statement) {
    arch::forbid_redundant_execution();
    let old_storage = to.header().base;
    let changes_length =
        takes_length && to.type_code() == CHARACTER && to.element_bytes() != from.element_bytes();
    let needs_storage = to.header().attribute == ALLOCATABLE
        && (old_storage.is_null() || changes_length || !to.has_shape_of(from));
    // SAFETY: the descriptor is the caller's to change, the statement's file is a C string, and
    // the old storage goes only after the right side, which may lie in it, has been read.
    unsafe {
        if needs_storage {
            if changes_length {
                (*to.0).element_bytes = from.element_bytes();
            }
            to.allocate_like(from);
        } else if !to.has_shape_of(from) {
            statement.fail(c"the two sides of an assignment differ in shape".as_ptr());
        }
        copy_elements(to, from);
        if needs_storage {
            release(old_storage);
        }
    }
}

macro_rules! assignments {
    ($($name:ident takes_length: $takes_length:literal;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(to: Array, from: Array, file: *const c_char, line: u32) {
            // SAFETY: flang passes the two sides of an assignment, and its place.
            unsafe { assign(to, from, $takes_length, Statement(file, line)) }
        }
    )*};
}

assignments! {
    _FortranAAssign takes_length: true;
    _FortranAAssignTemporary takes_length: true;
    _FortranAAssignExplicitLengthCharacter takes_length: false;
}

/// Makes a contiguous copy of an actual argument.
#[unsafe(no_mangle)]
unsafe extern "C" fn _FortranACopyInAssign(copy: Array, actual: Array, _: *const c_char, _: u32) {
    // SAFETY: the copy's descriptor has the argument's rank.
    unsafe { copy.0.write(Descriptor { attribute: ALLOCATABLE, extra: 0, ..*actual.header() }) };
    copy.allocate_like(actual);
    copy_elements(copy, actual);
}

/// Frees that copy, after copying it back if `actual` is not null.
#[unsafe(no_mangle)]
unsafe extern "C" fn _FortranACopyOutAssign(actual: Array, copy: Array, _: *const c_char, _: u32) {
    if let Some(actual) = actual.if_present() {
        copy_elements(actual, copy);
    }
    // SAFETY: the call that used the copy has returned.
    unsafe { release(copy.header().base) };
}
