//! What a program's or a library's constructor tells of its fat binary.

use std::ffi::{CStr, c_char};

use ferry_image::{SymbolKind, TableEntry, UNIFIED_SHARED_MEMORY, table_entries};

use ferry_runtime::{Entry, EntryKind, Registration};
use ferry_terms::address::HostRange;

use crate::the_runtime::runtime;

#[repr(C)]
struct Descriptor {
    image_count: i32,
    images: *const DeviceImage,
    entries_start: *const u8,
    entries_end: *const u8,
}

#[repr(C)]
struct DeviceImage {
    start: *const u8,
    end: *const u8,
    entries: [*const u8; 2],
}

/// # Safety
/// The two pointers bound memory that lasts as long as its library.
unsafe fn between(start: *const u8, end: *const u8) -> &'static [u8] {
    if start.is_null() || end < start {
        return &[];
    }
    // SAFETY: the caller's contract.
    unsafe { std::slice::from_raw_parts(start, end as usize - start as usize) }
}

/// # Safety
/// `table` holds a compiler's entries.
unsafe fn read_entries(table: &[u8]) -> Vec<Entry> {
    let read = |entry| {
        let (address, name, kind) = match entry {
            TableEntry::Requires(_) => return None,
            TableEntry::HostSymbol { address, name } => (address, name, EntryKind::HostSymbol),
            TableEntry::Symbol { address, name, kind } => {
                let kind = match kind {
                    SymbolKind::Kernel => EntryKind::Kernel,
                    SymbolKind::Indirect { bytes } => EntryKind::Indirect { bytes },
                    SymbolKind::Global { bytes } => {
                        EntryKind::Global(HostRange::new(address as usize, bytes as usize)?)
                    }
                };
                (address, name, kind)
            }
        };
        // SAFETY: an entry's name is a string.
        let name = unsafe { CStr::from_ptr(name as *const c_char) }.to_string_lossy().into_owned();
        Some(Entry { address: address as usize, name, kind })
    };
    table_entries(table).filter_map(read).collect()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __tgt_register_lib(descriptor: &Descriptor) {
    let indices = 0..descriptor.image_count.max(0) as usize;
    // Ferry's devices meet the other requirements, or the compiler refuses them.
    let is_unified =
        |it| matches!(it, TableEntry::Requires(bits) if bits & UNIFIED_SHARED_MEMORY != 0);
    // SAFETY: the linker made the descriptor, and the library unregisters before it goes.
    unsafe {
        let images = indices.map(|index| &*descriptor.images.add(index));
        let table = between(descriptor.entries_start, descriptor.entries_end);
        runtime().register(Registration {
            descriptor: std::ptr::from_ref(descriptor) as usize,
            images: images.map(|image| between(image.start, image.end)).collect(),
            entries: read_entries(table),
            unified_memory: table_entries(table).any(is_unified),
        });
    }
}

#[unsafe(no_mangle)]
extern "C" fn __tgt_unregister_lib(descriptor: *const Descriptor) {
    runtime().unregister(descriptor as usize);
}

#[unsafe(no_mangle)]
extern "C" fn __tgt_rtl_init() {
    runtime();
}

/// The devices last as long as the process, so that a later destructor can still use them.
#[unsafe(no_mangle)]
extern "C" fn __tgt_rtl_deinit() {}

/// Each device still starts at its first use.
#[unsafe(no_mangle)]
extern "C" fn __tgt_init_all_rtls() {
    runtime().find_all_devices();
}
