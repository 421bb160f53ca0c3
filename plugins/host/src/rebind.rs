//! Binds an image's imports to addresses of our choice, before the dynamic linker sees it.

use object::elf::{SHN_ABS, STB_GLOBAL, STT_FUNC, STV_HIDDEN, Sym64};
use object::read::elf::{ElfFile64, SectionHeader};
use object::{NativeEndian, Object, ObjectSymbol};

/// Gives `image` with each import that `substitutes` names turned into a hidden, absolute symbol.
/// The dynamic linker takes such a symbol's value as it stands, and looks nowhere else.
pub fn substitute_imports(
    image: &ElfFile64<'_, NativeEndian>,
    substitutes: &[(&str, usize)],
) -> object::Result<Vec<u8>> {
    let endian = image.endian();
    let mut bytes = image.data().to_vec();
    for import in image.dynamic_symbols().filter(ObjectSymbol::is_undefined) {
        let name = import.name_bytes()?;
        let Some(&(_, address)) = substitutes.iter().find(|(known, _)| known.as_bytes() == name)
        else {
            continue;
        };
        let mut symbol = *import.elf_symbol();
        symbol.set_st_info(STB_GLOBAL, STT_FUNC);
        symbol.st_other = STV_HIDDEN;
        symbol.st_shndx.set(endian, SHN_ABS);
        symbol.st_value.set(endian, address as u64);

        let table =
            image.elf_section_table().section(image.elf_dynamic_symbol_table().section())?;
        let size = size_of::<Sym64<NativeEndian>>();
        let offset = table.sh_offset(endian) as usize + import.index().0 * size;
        bytes[offset..offset + size].copy_from_slice(object::bytes_of(&symbol));
    }
    Ok(bytes)
}
