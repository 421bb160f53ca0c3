//! The symbols by which a host device's image is bound to others.

use object::read::elf::ElfFile64;
use object::{NativeEndian, Object, ObjectSymbol};

fn names(image: &[u8], are_undefined: bool) -> Vec<String> {
    let Ok(file) = ElfFile64::<NativeEndian>::parse(image) else { return Vec::new() };
    let symbols = file.dynamic_symbols().filter(|it| it.is_undefined() == are_undefined);
    symbols.filter_map(|it| it.name().ok().map(String::from)).collect()
}

pub fn imports_of(image: &[u8]) -> Vec<String> {
    names(image, true)
}

pub fn exports_of(image: &[u8]) -> Vec<String> {
    names(image, false)
}
