//! The process's pages.

use std::ops::Range;

pub const PAGE_BYTES: usize = 4096;

/// New pages of zeros. `alignment` is a power of two.
pub fn map(bytes: usize, alignment: usize) -> Option<Range<usize>> {
    let bytes = bytes.checked_next_multiple_of(PAGE_BYTES)?;
    let room = bytes.checked_add(alignment.saturating_sub(PAGE_BYTES))?;
    let (access, flags) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: it takes only addresses that are free.
    let first = unsafe { libc::mmap(std::ptr::null_mut(), room, access, flags, -1, 0) };
    let first = (first != libc::MAP_FAILED).then_some(first.addr())?;
    let start = first.next_multiple_of(alignment);
    for spare in [first..start, start + bytes..first + room] {
        // SAFETY: they have just been mapped.
        unsafe { unmap(spare) };
    }
    Some(start..start + bytes)
}

/// # Safety
/// The pages are from [`map`], and nothing uses them any more.
pub unsafe fn unmap(pages: Range<usize>) {
    if !pages.is_empty() {
        // SAFETY: the caller's contract.
        unsafe { libc::munmap(pages.start as *mut _, pages.len()) };
    }
}
