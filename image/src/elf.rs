//! What all ELF files have in common.

use object::Endianness;
use object::elf::{FileHeader64, SHT_DYNSYM, SHT_SYMTAB};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};

/// How many times over a file's sections and names may cover it. Linkers let them share bytes, but
/// a table of names that has lost its zeros would take time and memory by the square of its size.
const MOST_OVERLAP: u64 = 16;

/// What is left of [`MOST_OVERLAP`].
pub struct Allowance(u64);

impl Allowance {
    pub fn of(file: &[u8]) -> Self {
        Self(MOST_OVERLAP * file.len() as u64)
    }

    pub fn spend(&mut self, bytes: u64) -> Result<(), String> {
        self.0 = self.0.checked_sub(bytes).ok_or("its names or sections run into each other")?;
        Ok(())
    }
}

pub fn unreadable(cause: object::Error) -> String {
    format!("it is cut short or overwritten ({cause})")
}

/// The header of a file in which every section, segment and name lies within `bytes`.
///
/// Drivers take an image without its length, and read wherever its headers point.
pub fn whole(bytes: &[u8]) -> Result<&FileHeader64<Endianness>, String> {
    let header = FileHeader64::<Endianness>::parse(bytes).map_err(unreadable)?;
    let endian = header.endian().map_err(unreadable)?;
    let sections = header.sections(endian, bytes).map_err(unreadable)?;
    let segments = header.program_headers(endian, bytes).map_err(unreadable)?;
    let mut allowance = Allowance::of(bytes);

    let ranges = sections.iter().filter_map(|section| section.file_range(endian));
    for (start, size) in ranges.chain(segments.iter().map(|segment| segment.file_range(endian))) {
        if size > 0 && start.saturating_add(size) > bytes.len() as u64 {
            return Err("its headers point past its end".into());
        }
        allowance.spend(size)?;
    }
    let mut check =
        |name: object::Result<&[u8]>| allowance.spend(name.map_err(unreadable)?.len() as u64);
    sections.iter().try_for_each(|section| check(sections.section_name(endian, section)))?;
    for kind in [SHT_SYMTAB, SHT_DYNSYM] {
        let table = sections.symbols(endian, bytes, kind).map_err(unreadable)?;
        table.iter().try_for_each(|symbol| check(table.symbol_name(endian, symbol)))?;
    }
    Ok(header)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A file whose sections all bear the one name in its table of names.
    fn with_one_name(sections: u16, name_bytes: usize) -> Vec<u8> {
        let table = 64 * (1 + u64::from(sections));
        let mut file = vec![0; table as usize];
        let mut set = |offset: usize, bytes: &[u8]| {
            file[offset..][..bytes.len()].copy_from_slice(bytes);
        };
        set(0, b"\x7fELF\x02\x01\x01");
        set(40, &64_u64.to_le_bytes());
        set(58, [64, sections, 1].map(u16::to_le_bytes).as_flattened());
        set(128 + 4, &object::elf::SHT_STRTAB.to_le_bytes());
        set(128 + 24, [table, name_bytes as u64 + 1].map(u64::to_le_bytes).as_flattened());
        [file, vec![b'x'; name_bytes], vec![0]].concat()
    }

    #[test]
    fn names_may_share_bytes_but_not_without_bound() {
        assert!(whole(&with_one_name(8, 1 << 20)).is_ok());
        let refusal = whole(&with_one_name(60_000, 1 << 20)).err();
        assert_eq!(refusal.unwrap(), "its names or sections run into each other");
    }
}
