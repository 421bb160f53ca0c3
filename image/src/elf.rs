//! What all ELF images have in common.

use object::Endianness;
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader};

/// The header of a file in which every section and segment lies within `bytes`.
///
/// Drivers take an image without its length, and read wherever its headers point.
pub fn whole(bytes: &[u8]) -> Result<&FileHeader64<Endianness>, String> {
    let unreadable = |cause: object::Error| format!("it is cut short or overwritten ({cause})");
    let header = FileHeader64::<Endianness>::parse(bytes).map_err(unreadable)?;
    let endian = header.endian().map_err(unreadable)?;
    let sections = header.section_headers(endian, bytes).map_err(unreadable)?;
    let segments = header.program_headers(endian, bytes).map_err(unreadable)?;
    let ranges = sections.iter().filter_map(|section| section.file_range(endian));
    let mut ranges = ranges.chain(segments.iter().map(|segment| segment.file_range(endian)));
    if ranges.any(|(start, size)| size > 0 && start.saturating_add(size) > bytes.len() as u64) {
        return Err("its headers point past its end".into());
    }
    Ok(header)
}
