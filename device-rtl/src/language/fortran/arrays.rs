//! Descriptors.

use core::ops::Range;
use core::{ptr, slice};

use crate::memory::{ALIGNMENT, heap};

/// `CFI_cdesc_t`. A [`Dimension`] for each rank follows it.
#[repr(C)]
pub struct Descriptor {
    pub base: *mut u8,
    pub element_bytes: usize,
    pub version: i32,
    pub rank: u8,
    pub type_code: u8,
    pub attribute: u8,
    pub extra: u8,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Dimension {
    pub lower_bound: isize,
    pub extent: usize,
    pub stride_bytes: isize,
}

/// Indices in array element order.
#[derive(Clone, Copy)]
pub struct Lines {
    pub step: usize,
    pub length: usize,
}

impl Lines {
    pub fn index(self, line: usize, place: usize) -> usize {
        line % self.step + (place + line / self.step * self.length) * self.step
    }

    pub fn line_and_place(self, index: usize) -> (usize, usize) {
        let (outer, length) = (index / self.step, self.length.max(1));
        (index % self.step + outer / length * self.step, outer % length)
    }
}

pub const ALLOCATABLE: u8 = 2;
pub const CHARACTER: u8 = 40;

/// A descriptor that flang made, so one that truly describes its data.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Array(pub *mut Descriptor);

impl Array {
    pub fn header(&self) -> &Descriptor {
        // SAFETY: the type's contract.
        unsafe { &*self.0 }
    }

    pub fn dimension_list(self) -> *mut Dimension {
        self.0.wrapping_add(1).cast()
    }

    pub fn dimensions(&self) -> &[Dimension] {
        // SAFETY: the type's contract.
        unsafe { slice::from_raw_parts(self.dimension_list(), self.header().rank.into()) }
    }

    /// flang passes null for an optional argument that is left out.
    pub fn if_present(self) -> Option<Self> {
        (!self.0.is_null()).then_some(self)
    }

    pub fn is_allocated(self) -> bool {
        !self.header().base.is_null()
    }

    pub fn extents(&self) -> impl Iterator<Item = usize> + Clone {
        self.dimensions().iter().map(|dimension| dimension.extent)
    }

    pub fn type_code(self) -> u8 {
        self.header().type_code
    }

    pub fn element_bytes(self) -> usize {
        self.header().element_bytes
    }

    pub fn count(self) -> usize {
        self.extents().product()
    }

    /// The element at `index` in array element order. A scalar is the same at every index.
    pub fn element(self, mut index: usize) -> *mut u8 {
        self.dimensions().iter().fold(self.header().base, |element, dimension| {
            let along = index % dimension.extent.max(1);
            index /= dimension.extent.max(1);
            element.wrapping_offset(along as isize * dimension.stride_bytes)
        })
    }

    /// The lines of elements that run along a dimension, which counts from one.
    pub fn lines(self, dimension: i32) -> Lines {
        let before = dimension as usize - 1;
        let length = self.extents().nth(before).unwrap_or(0);
        Lines { step: self.extents().take(before).product::<usize>().max(1), length }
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

    pub fn footprint(self) -> Range<isize> {
        let base = self.header().base as isize;
        let first = base..base + self.element_bytes() as isize;
        self.dimensions().iter().fold(first, |range, dimension| {
            let reach = (dimension.extent as isize - 1) * dimension.stride_bytes;
            range.start + reach.min(0)..range.end + reach.max(0)
        })
    }

    pub fn has_shape_of(self, other: Self) -> bool {
        self.dimensions().iter().zip(other.dimensions()).all(|(a, b)| a.extent == b.extent)
    }

    /// Gives it the strides of a contiguous array, and says how many bytes that takes.
    pub fn close_gaps(self) -> usize {
        (0..self.header().rank.into()).fold(self.element_bytes(), |bytes, rank| {
            // SAFETY: the descriptor has that dimension, and no reference to it is live.
            let dimension = unsafe { &mut *self.dimension_list().add(rank) };
            dimension.stride_bytes = bytes as isize;
            bytes.saturating_mul(dimension.extent)
        })
    }

    /// Gives it contiguous storage for its bounds. False if the heap has no room.
    pub fn allocate(self) -> bool {
        // SAFETY: no reference to the descriptor is live.
        unsafe { (*self.0).base = heap::allocate(self.close_gaps(), ALIGNMENT) };
        self.is_allocated()
    }

    /// Gives it new storage, with the bounds of `model` unless that is a scalar.
    pub fn allocate_like(self, model: Self) {
        let dimensions = model.dimensions();
        // SAFETY: an assignment's right side has the rank of its left side, or none.
        unsafe { self.dimension_list().copy_from(dimensions.as_ptr(), dimensions.len()) };
        if !self.allocate() {
            heap::exhausted(self.count() * self.element_bytes());
        }
    }

    /// # Safety
    /// The model has its rank, or none.
    pub unsafe fn take_shape_of(self, model: Self) {
        let dimensions = model.dimensions();
        // SAFETY: the caller's contract.
        unsafe {
            self.dimension_list().copy_from(dimensions.as_ptr(), dimensions.len());
            // A length that is deferred starts at zero.
            if self.element_bytes() == 0 {
                (*self.0).element_bytes = model.element_bytes();
            }
        }
    }

    /// Makes it a function's result, with new storage and elements like those of `model`.
    pub fn make_result(self, model: &Descriptor, extents: impl Iterator<Item = usize>) {
        let mut rank = 0;
        // SAFETY: flang gives a result's descriptor the result's rank.
        unsafe {
            for extent in extents {
                let dimension = Dimension { lower_bound: 1, extent, stride_bytes: 0 };
                self.dimension_list().add(usize::from(rank)).write(dimension);
                rank += 1;
            }
            self.0.write(Descriptor { rank, attribute: ALLOCATABLE, extra: 0, ..*model });
        }
        self.allocate_like(self);
    }

    /// Frees its storage, and leaves it not allocated.
    ///
    /// # Safety
    /// The storage is not used again.
    pub unsafe fn deallocate(self) {
        // SAFETY: the caller's contract.
        unsafe {
            release(self.header().base);
            (*self.0).base = ptr::null_mut();
        }
    }
}

/// Frees an allocatable's storage, unless the host mapped it.
///
/// # Safety
/// It is not used again.
pub unsafe fn release(storage: *mut u8) {
    if heap::contains(storage) {
        // SAFETY: the caller's contract.
        unsafe { heap::release(storage) };
    }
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
