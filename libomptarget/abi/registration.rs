//! What a program's or a library's constructor tells of its fat binary.

use std::ffi::{CStr, c_char};

use crate::address::HostRange;
use crate::entries::{Entry, EntryKind, REGISTRY};
use crate::{observe, runtime};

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

/// An entry as clang 20 and later write it.
#[repr(C)]
struct VersionedEntry {
    zero: u64,
    version: u16,
    language: u16,
    flags: u32,
    address: usize,
    name: *const c_char,
    bytes: usize,
    data: u64,
    auxiliary: usize,
}

/// An entry as clang 19 writes it.
#[repr(C)]
struct PlainEntry {
    address: usize,
    name: *const c_char,
    bytes: usize,
    flags: u32,
    data: u32,
}

const OPENMP: u16 = 1;
const INDIRECT: u32 = 0x8;
const REQUIRES: u32 = 0x10;
const UNIFIED_SHARED_MEMORY: u64 = 0x8;

/// Reads the entry that `table` starts with, and moves past it. `None` for another language's.
///
/// # Safety
/// `table` starts with a whole entry.
unsafe fn next_entry(table: &mut &[u8]) -> Option<PlainEntry> {
    // A versioned entry starts with zero, and so does clang 19's for `requires`, which has no address.
    // SAFETY: the caller vouches for an entry, and the plain one is the shorter.
    let plain = unsafe { table.as_ptr().cast::<PlainEntry>().read_unaligned() };
    let is_plain = plain.address != 0 || plain.flags == REQUIRES && plain.bytes == 0;
    if is_plain || table.len() < size_of::<VersionedEntry>() {
        *table = &table[size_of::<PlainEntry>()..];
        return Some(plain);
    }
    // SAFETY: there are that many bytes.
    let entry = unsafe { table.as_ptr().cast::<VersionedEntry>().read_unaligned() };
    *table = &table[size_of::<VersionedEntry>()..];
    let VersionedEntry { address, name, bytes, flags, data, .. } = entry;
    (entry.language == OPENMP).then_some(PlainEntry {
        address,
        name,
        bytes,
        flags,
        data: data as u32,
    })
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
unsafe fn read_entries(mut table: &[u8]) -> Vec<Entry> {
    let mut entries = Vec::new();
    while table.len() >= size_of::<PlainEntry>() {
        // SAFETY: the caller's contract.
        let Some(entry) = (unsafe { next_entry(&mut table) }) else { continue };
        if entry.flags & REQUIRES != 0 {
            __tgt_register_requires(entry.data.into());
        }
        let kind = match HostRange::new(entry.address, entry.bytes) {
            _ if entry.address == 0 || entry.name.is_null() => continue,
            _ if entry.bytes == 0 => EntryKind::Kernel,
            _ if entry.flags & INDIRECT != 0 => EntryKind::Indirect,
            Some(range) => EntryKind::Global(range),
            None => continue,
        };
        // SAFETY: an entry's name is a string.
        let name = unsafe { CStr::from_ptr(entry.name) }.to_string_lossy().into_owned();
        entries.push(Entry { address: entry.address, name, kind });
    }
    entries
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __tgt_register_lib(descriptor: &Descriptor) {
    runtime::prepare();
    let indices = 0..descriptor.image_count.max(0) as usize;
    // SAFETY: the linker made the descriptor, and the library unregisters before it goes.
    let (images, entries) = unsafe {
        let images = indices.map(|index| &*descriptor.images.add(index));
        let images = images.map(|image| between(image.start, image.end)).collect();
        (images, read_entries(between(descriptor.entries_start, descriptor.entries_end)))
    };
    REGISTRY.add(std::ptr::from_ref(descriptor) as usize, images, entries);
}

#[unsafe(no_mangle)]
extern "C" fn __tgt_unregister_lib(descriptor: *const Descriptor) {
    runtime::unregister(descriptor as usize);
}

/// Ferry's devices meet the other requirements, or the compiler refuses them.
#[unsafe(no_mangle)]
extern "C" fn __tgt_register_requires(flags: u64) {
    if flags & UNIFIED_SHARED_MEMORY != 0 {
        REGISTRY.require_unified_memory();
    }
}

#[unsafe(no_mangle)]
extern "C" fn __tgt_rtl_init() {
    runtime::prepare();
}

/// The devices last as long as the process, so that a later destructor can still use them.
#[unsafe(no_mangle)]
extern "C" fn __tgt_rtl_deinit() {}

#[unsafe(no_mangle)]
extern "C" fn __tgt_init_all_rtls() {
    for slot in (0..).map_while(runtime::slot) {
        if let Err(error) = slot.start() {
            observe::stop(&error);
        }
    }
}
