//! `omp_target_memcpy_rect`: any number of dimensions, as copies of three.

use std::ffi::c_int;

use ferry_plugin_api::Rect;

use crate::memory::{defer, side};
use crate::routine::routine;
use ferry_process::libomp::Dependence;
use ferry_runtime::Side;
use ferry_terms::error::{Error, Result};

/// One of the two arrays.
struct Array {
    /// The first byte that moves.
    first: Side,
    /// Bytes from one index to the next, for each dimension.
    pitches: Vec<usize>,
}

struct RectCopy {
    arrays: [Array; 2],
    /// At least three, of which the last counts bytes.
    volume: Vec<usize>,
}

/// The last dimension in bytes, and leading ones added to make three.
///
/// # Safety
/// `list` is null or has `count` entries.
unsafe fn read_list(
    list: *const usize,
    count: usize,
    element: usize,
    pad: usize,
) -> Result<Vec<usize>> {
    if list.is_null() {
        return Err(Error::new("a list of sizes or offsets is null"));
    }
    let mut values = vec![pad; 3usize.saturating_sub(count)];
    // SAFETY: the caller's contract.
    values.extend(unsafe { std::slice::from_raw_parts(list, count) });
    let last = values.last_mut().expect("there are three or more");
    *last = last.checked_mul(element).ok_or_else(overflow)?;
    Ok(values)
}

fn overflow() -> Error {
    Error::new("the size of an array overflows")
}

impl Array {
    fn new(start: Side, volume: &[usize], offsets: &[usize], extents: &[usize]) -> Result<Self> {
        let (mut pitches, mut pitch, mut first) = (vec![0; volume.len()], 1usize, 0);
        for index in (0..volume.len()).rev() {
            if offsets[index].checked_add(volume[index]).is_none_or(|end| end > extents[index]) {
                return Err(Error::new("the volume, at its offset, does not fit in the array"));
            }
            pitches[index] = pitch;
            pitch = pitch.checked_mul(extents[index]).ok_or_else(overflow)?;
            first += offsets[index] * pitches[index];
        }
        Ok(Self { first: start.offset(first)?, pitches })
    }
}

impl RectCopy {
    /// # Safety
    /// The program vouches for both arrays.
    unsafe fn run(&self, dimension: usize, offsets: [usize; 2]) -> Result<()> {
        let pitches = |side: usize| &self.arrays[side].pitches[dimension..];
        if self.volume.contains(&0) {
            return Ok(());
        }
        if let [slices, rows, row_bytes] = self.volume[dimension..] {
            let [to, from] = [0, 1].map(|side| {
                let start = self.arrays[side].first.offset(offsets[side]);
                start.map(|start| (start, pitches(side)[1], pitches(side)[0] / pitches(side)[1]))
            });
            // SAFETY: the caller's contract; `Array::new` has ruled out overflow.
            return unsafe {
                ferry_runtime::copy_rect([to?, from?], Rect { row_bytes, rows, slices })
            };
        }
        (0..self.volume[dimension]).try_for_each(|index| {
            let offsets = [0, 1].map(|side| offsets[side] + index * pitches(side)[0]);
            // SAFETY: the caller's contract.
            unsafe { self.run(dimension + 1, offsets) }
        })
    }
}

macro_rules! rect_routine {
    ($name:ident $(, $count:ident, $objects:ident)?; $finish:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            to: usize,
            from: usize,
            element: usize,
            dimensions: c_int,
            volume: *const usize,
            to_offsets: *const usize,
            from_offsets: *const usize,
            to_extents: *const usize,
            from_extents: *const usize,
            to_device: c_int,
            from_device: c_int,
            $($count: c_int, $objects: *const *const Dependence,)?
        ) -> c_int {
            // This is how a program asks for the most dimensions that it may use.
            if to == 0 && from == 0 {
                return c_int::MAX;
            }
            // SAFETY: the specification's contract.
            routine(stringify!($name), crate::routine::FAILURE, || unsafe {
                let count = usize::try_from(dimensions).ok().filter(|&count| count > 0);
                let count = count.ok_or_else(|| Error::new("there must be at least one dimension"))?;
                let list = |list, pad| read_list(list, count, element, pad);
                let volume = list(volume, 1)?;
                let array = |start, device, offsets, extents| {
                    Array::new(side(start, device)?, &volume, &list(offsets, 0)?, &list(extents, 1)?)
                };
                let arrays = [
                    array(to, to_device, to_offsets, to_extents)?,
                    array(from, from_device, from_offsets, from_extents)?,
                ];
                let copy = RectCopy { arrays, volume };
                $finish($(stringify!($name), ($count, $objects),)? move || copy.run(0, [0; 2]))?;
                Ok(crate::routine::SUCCESS)
            })
        }
    };
}

fn at_once(copy: impl FnOnce() -> Result<()>) -> Result<()> {
    copy()
}

rect_routine!(omp_target_memcpy_rect; at_once);
rect_routine!(omp_target_memcpy_rect_async, count, objects; defer);
