//! Which addresses belong to the constants of the program and its libraries.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::dynamic_linker::{find_in_files, with_file_at};

/// Spares most addresses the question to the dynamic linker.
struct Bounds {
    start: AtomicUsize,
    end: AtomicUsize,
}

/// The program's and the libraries', since the heap lies between them.
static BOUNDS: [Bounds; 2] =
    [const { Bounds { start: AtomicUsize::new(usize::MAX), end: AtomicUsize::new(0) } }; 2];

/// Takes note of the file that has `address`. The program brings along the libraries that it starts with.
pub fn note(address: usize) {
    let is_program = with_file_at(address, |file| file.name.is_empty()) == Some(true);
    find_in_files(|file| {
        // The kernel's own library has no path, and may lie beyond the stack.
        let is_brought = is_program && file.name.contains(&b'/');
        if is_brought || file.name.is_empty() || file.extent().contains(&address) {
            let bounds = &BOUNDS[usize::from(file.name.is_empty())];
            for range in file.constants() {
                bounds.start.fetch_min(range.start, Relaxed);
                bounds.end.fetch_max(range.end, Relaxed);
            }
        }
        None::<()>
    });
}

#[inline]
pub fn include(address: usize) -> bool {
    BOUNDS.iter().any(|it| (it.start.load(Relaxed)..it.end.load(Relaxed)).contains(&address))
        && find_in_files(|file| file.constants().find(|it| it.contains(&address))).is_some()
}
