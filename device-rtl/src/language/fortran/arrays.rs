//! Assignment and allocation through descriptors. A derived type's elements are copied as bytes.

use core::ffi::{c_char, c_void};
use core::ops::Range;
use core::{ptr, slice};

use super::Statement;
use crate::arch;
use crate::memory::{ALIGNMENT, heap};

/// `CFI_cdesc_t`. A [`Dimension`] for each rank follows it.
#[repr(C)]
struct Descriptor {
    base: *mut u8,
    element_bytes: usize,
    version: i32,
    rank: u8,
    type_code: u8,
    attribute: u8,
    extra: u8,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Dimension {
    lower_bound: isize,
    extent: usize,
    stride_bytes: isize,
}

const ALLOCATABLE: u8 = 2;
const CHARACTER: u8 = 40;

/// A descriptor that flang made, so one that truly describes its data.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Array(*mut Descriptor);

impl Array {
    fn header(&self) -> &Descriptor {
        // SAFETY: the type's contract.
        unsafe { &*self.0 }
    }

    fn dimension_list(self) -> *mut Dimension {
        self.0.wrapping_add(1).cast()
    }

    fn dimensions(&self) -> &[Dimension] {
        // SAFETY: the type's contract.
        unsafe { slice::from_raw_parts(self.dimension_list(), self.header().rank.into()) }
    }

    /// flang passes null for an optional argument that is left out.
    pub fn if_present(self) -> Option<Self> {
        (!self.0.is_null()).then_some(self)
    }

    pub fn type_code(self) -> u8 {
        self.header().type_code
    }

    pub fn element_bytes(self) -> usize {
        self.header().element_bytes
    }

    pub fn count(self) -> usize {
        self.dimensions().iter().map(|dimension| dimension.extent).product()
    }

    /// The element at `index` in array element order. A scalar is the same at every index.
    pub fn element(self, mut index: usize) -> *mut u8 {
        self.dimensions().iter().fold(self.header().base, |element, dimension| {
            let along = index % dimension.extent.max(1);
            index /= dimension.extent.max(1);
            element.wrapping_offset(along as isize * dimension.stride_bytes)
        })
    }

    /// # Safety
    /// The elements have type `T`.
    pub unsafe fn values<T: Copy>(self) -> impl Iterator<Item = T> + Clone {
        // SAFETY: the caller's contract.
        (0..self.count()).map(move |index| unsafe { *self.element(index).cast() })
    }

    /// Whether a logical array's element is true.
    pub fn holds_at(self, index: usize) -> bool {
        // SAFETY: every kind of logical has its value in its first byte.
        unsafe { *self.element(index) != 0 }
    }

    fn footprint(self) -> Range<isize> {
        let base = self.header().base as isize;
        let first = base..base + self.element_bytes() as isize;
        self.dimensions().iter().fold(first, |range, dimension| {
            let reach = (dimension.extent as isize - 1) * dimension.stride_bytes;
            range.start + reach.min(0)..range.end + reach.max(0)
        })
    }

    fn has_shape_of(self, other: Self) -> bool {
        self.dimensions().iter().zip(other.dimensions()).all(|(a, b)| a.extent == b.extent)
    }

    /// Gives it contiguous storage for its bounds. False if the heap has no room.
    fn allocate(self) -> bool {
        let mut bytes = self.element_bytes();
        // SAFETY: the descriptor has that many dimensions, and no reference to it is live.
        unsafe {
            for rank in 0..self.header().rank.into() {
                let dimension = &mut *self.dimension_list().add(rank);
                dimension.stride_bytes = bytes as isize;
                bytes = bytes.saturating_mul(dimension.extent);
            }
            (*self.0).base = heap::allocate(bytes, ALIGNMENT);
        }
        !self.header().base.is_null()
    }

    /// Gives it new storage, with the bounds of `model` unless that is a scalar.
    fn allocate_like(self, model: Self) {
        let dimensions = model.dimensions();
        // SAFETY: an assignment's right side has the rank of its left side, or none.
        unsafe { self.dimension_list().copy_from(dimensions.as_ptr(), dimensions.len()) };
        if !self.allocate() {
            heap::exhausted(self.count() * self.element_bytes());
        }
    }
}

/// Frees an allocatable's storage, unless the host mapped it.
///
/// # Safety
/// It is not used again.
unsafe fn release(storage: *mut u8) {
    if heap::contains(storage) {
        // SAFETY: the caller's contract.
        unsafe { heap::release(storage) };
    }
}

fn copy_elements(to: Array, from: Array) {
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

#[unsafe(no_mangle)]
extern "C" fn _FortranAIsContiguous(array: Array) -> bool {
    let mut stride = array.element_bytes();
    let follows_on = |dimension: &Dimension| {
        let is_next = dimension.extent == 1 || dimension.stride_bytes == stride as isize;
        stride *= dimension.extent;
        is_next
    };
    array.dimensions().iter().all(follows_on) || array.count() == 0
}

#[unsafe(no_mangle)]
extern "C" fn _FortranAPointerIsAssociatedWith(pointer: Array, target: Array) -> bool {
    let base = pointer.header().base;
    let Some(target) = target.if_present() else { return !base.is_null() };
    let mut dimensions = pointer.dimensions().iter().zip(target.dimensions());
    !base.is_null()
        && base == target.header().base
        && pointer.count() * pointer.element_bytes() != 0
        && dimensions.all(|(a, b)| {
            a.extent == b.extent && (a.extent == 1 || a.stride_bytes == b.stride_bytes)
        })
}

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
    if array.header().base.is_null() {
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
    if !array.header().base.is_null() {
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
        if array.header().base.is_null() {
            if !has_status {
                Statement(file, line).fail(c"the array is not allocated".as_ptr());
            }
            return NOT_ALLOCATED;
        }
        release(array.header().base);
        (*array.0).base = ptr::null_mut();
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
