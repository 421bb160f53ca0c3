//! Which releases of LLVM had a part in a program or a library.

use std::fs::File;

use ferry_contract::llvm::{RELEASES, Release};
use memchr::memmem::find;
use object::read::elf::ElfFile64;
use object::{NativeEndian, Object, ObjectSection, ReadCache};

/// By the compilers' signatures, which packagers strip, and by the runtime's name.
pub fn releases_named_in(file: File) -> Vec<&'static Release> {
    let contents = ReadCache::new(file);
    let Ok(elf) = ElfFile64::<NativeEndian, _>::parse(&contents) else { return Vec::new() };
    let section =
        |name| elf.section_by_name(name).and_then(|it| it.data().ok()).unwrap_or_default();
    let is_named = |release: &&Release| {
        let signature = format!("lang version {}.", release.number);
        find(section(".comment"), signature.as_bytes()).is_some()
            || find(section(".dynstr"), release.library.as_bytes()).is_some()
    };
    RELEASES.iter().filter(is_named).collect()
}
