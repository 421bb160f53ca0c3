//! `allocate`, `deallocate` and `move_alloc`.

use core::ffi::{c_char, c_void};
use core::ptr;

use super::Statement;
use super::arrays::{Array, Dimension};
use super::assignment::copy_elements;
use crate::arch;
use crate::memory::heap;

#[unsafe(no_mangle)]
unsafe extern "C" fn _FortranAPointerSetBounds(
    array: Array,
    rank: u32,
    lower: isize,
    upper: isize,
) {
    arch::forbid_redundant_execution();
    let extent = (upper - lower + 1).max(0) as usize;
    let dimension = Dimension { lower_bound: lower, extent, stride_bytes: 0 };
    // SAFETY: the array has that dimension.
    unsafe { array.dimension_list().add(rank as usize).write(dimension) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _FortranAAllocatableSetBounds(
    array: Array,
    rank: u32,
    lower: isize,
    upper: isize,
) {
    if !array.is_allocated() {
        // SAFETY: the same contract.
        unsafe { _FortranAPointerSetBounds(array, rank, lower, upper) };
    }
}

// `ISO_Fortran_binding.h`'s error codes, which flang uses for `stat=`.
const NOT_ALLOCATED: i32 = 11;
const ALREADY_ALLOCATED: i32 = 12;
const NO_MEMORY: i32 = 19;

#[unsafe(no_mangle)]
unsafe extern "C" fn _FortranAAllocatableAllocate(
    array: Array,
    _stream: *const c_void,
    has_status: bool,
    _message: *const c_void,
    file: *const c_char,
    line: u32,
    _copy: *const c_void,
) -> i32 {
    if array.is_allocated() {
        if !has_status {
            // SAFETY: flang passes a C string.
            unsafe { Statement(file, line).fail(c"the array is already allocated".as_ptr()) };
        }
        return ALREADY_ALLOCATED;
    }
    allocate_statement(array, has_status)
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAPointerAllocate(
    array: Array,
    has_status: bool,
    _message: *const c_void,
    _file: *const c_char,
    _line: u32,
    _copy: *const c_void,
) -> i32 {
    allocate_statement(array, has_status)
}

fn allocate_statement(array: Array, has_status: bool) -> i32 {
    match array.allocate() {
        true => 0,
        false if has_status => NO_MEMORY,
        false => heap::exhausted(array.count() * array.element_bytes()),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _FortranAAllocatableDeallocate(
    array: Array,
    has_status: bool,
    _message: *const c_void,
    file: *const c_char,
    line: u32,
) -> i32 {
    // SAFETY: flang passes a C string, and the program gives the storage up.
    unsafe {
        if !array.is_allocated() {
            if !has_status {
                Statement(file, line).fail(c"the array is not allocated".as_ptr());
            }
            return NOT_ALLOCATED;
        }
        array.deallocate();
    }
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _FortranAPointerDeallocate(
    array: Array,
    has_status: bool,
    message: *const c_void,
    file: *const c_char,
    line: u32,
) -> i32 {
    // SAFETY: the same contract.
    unsafe { _FortranAAllocatableDeallocate(array, has_status, message, file, line) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _FortranAAllocatableAllocateSource(
    array: Array,
    source: Array,
    has_status: bool,
    message: *const c_void,
    file: *const c_char,
    line: u32,
) -> i32 {
    let none = ptr::null();
    // SAFETY: the same contract.
    let status =
        unsafe { _FortranAAllocatableAllocate(array, none, has_status, message, file, line, none) };
    if status == 0 {
        copy_elements(array, source);
    }
    status
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAPointerAllocateSource(
    array: Array,
    source: Array,
    has_status: bool,
    _message: *const c_void,
    _file: *const c_char,
    _line: u32,
) -> i32 {
    let status = allocate_statement(array, has_status);
    if status == 0 {
        copy_elements(array, source);
    }
    status
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _FortranAAllocatableApplyMold(array: Array, mould: Array, _rank: i32) {
    arch::forbid_redundant_execution();
    if !array.is_allocated() {
        // SAFETY: the mould has the array's rank, or none.
        unsafe { array.take_shape_of(mould) };
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _FortranAMoveAlloc(
    to: Array,
    from: Array,
    _type: *const c_void,
    _has_status: bool,
    _message: *const c_void,
    _file: *const c_char,
    _line: u32,
) -> i32 {
    // SAFETY: the two have one type and rank, and the program gives the first one's storage up.
    unsafe {
        to.deallocate();
        to.take_shape_of(from);
        (*to.0).element_bytes = from.element_bytes();
        (*to.0).base = from.header().base;
        (*from.0).base = ptr::null_mut();
    }
    0
}
