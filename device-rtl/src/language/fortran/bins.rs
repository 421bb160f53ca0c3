//! A team's shared copy of an array of integers that it adds up. All its threads call both.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU32, AtomicU64};

use crate::team;

/// The offsets of the elements that fall to this thread.
fn own_places(bytes: usize, each: usize) -> impl Iterator<Item = usize> {
    let member = team::worksharing_member();
    let (first, step) = (member.index as usize * each, member.count as usize * each);
    core::iter::successors(Some(first), move |it| Some(it + step)).take_while(move |it| *it < bytes)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __ferry_clear_bins(copy: *mut u32, bytes: usize) {
    // SAFETY: the copy has that many bytes.
    own_places(bytes, size_of::<u32>()).for_each(|at| unsafe { copy.byte_add(at).write(0) });
    team::barrier();
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __ferry_add_bins(sums: *mut u8, copy: *const u8, bytes: usize, each: usize) {
    team::barrier();
    for at in own_places(bytes, each) {
        // SAFETY: both have that many bytes, in elements of 4 or 8.
        unsafe {
            let (sum, part) = (sums.add(at), copy.add(at));
            if each == size_of::<u32>() {
                AtomicU32::from_ptr(sum.cast()).fetch_add(part.cast::<u32>().read(), Relaxed);
            } else {
                AtomicU64::from_ptr(sum.cast()).fetch_add(part.cast::<u64>().read(), Relaxed);
            }
        }
    }
}
