//! Keeps an image's constructors from the dynamic linker, so that loading it runs none of its code.

use object::NativeEndian;
use object::elf::{DT_INIT_ARRAY, DT_INIT_ARRAYSZ, Dyn64};
use object::read::elf::{Dyn, ElfFile64};

/// The array of their addresses.
#[derive(Default)]
pub struct Constructors {
    start: usize,
    count: usize,
}

/// Empties that array's entry in `copy`, which has the image's bytes.
pub fn hide(image: &ElfFile64<'_, NativeEndian>, copy: &mut [u8]) -> object::Result<Constructors> {
    let (endian, mut found) = (image.endian(), Constructors::default());
    let dynamic = image.elf_section_table().dynamic(endian, image.data())?;
    for entry in dynamic.map_or(&[][..], |(entries, _)| entries) {
        match entry.tag32(endian) {
            Some(DT_INIT_ARRAY) => found.start = entry.d_val(endian) as usize,
            Some(DT_INIT_ARRAYSZ) => {
                found.count = entry.d_val(endian) as usize / size_of::<usize>();
                let offset = std::ptr::from_ref(entry).addr() - image.data().as_ptr().addr();
                copy[offset..][size_of::<u64>()..size_of::<Dyn64<NativeEndian>>()].fill(0);
            }
            _ => {}
        }
    }
    Ok(found)
}

impl Constructors {
    /// # Safety
    /// The image is loaded at `base`.
    pub unsafe fn run(&self, base: usize) {
        let all = (base + self.start) as *const extern "C" fn();
        // SAFETY: the loader has filled the array in.
        (0..self.count).for_each(|index| unsafe { all.add(index).read()() });
    }
}
