//! What a program, a shared library or an object file carries, read without loading it.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ffi::CStr;

use object::elf::EM_AMDGPU;
use object::read::elf::{ElfFile64, ElfSection64};
use object::{
    LittleEndian, Object, ObjectKind, ObjectSection, ObjectSymbol, Relocation, RelocationTarget,
};

use crate::elf::{self, Allowance};
use crate::entries::{SymbolKind, TableEntry, UNIFIED_SHARED_MEMORY, table_entries};
use crate::{Code, EM_CUDA, field};

const IMAGES_SECTION: &str = ".llvm.offloading";

/// Since clang 20, and before.
const TABLE_SECTIONS: [&str; 2] = ["llvm_offload_entries", "omp_offloading_entries"];

const WRAPPER_MAGIC: &[u8] = b"\x10\xff\x10\xad";
const WRAPPER_HEADER_BYTES: usize = 32;
const OPENMP: u16 = 1;

type File<'a> = ElfFile64<'a, LittleEndian>;
type Section<'a, 'file> = ElfSection64<'a, 'file, LittleEndian>;

#[derive(Default)]
pub struct Carrier<'a> {
    /// An object file is not. Its images are parts of those that a link will make.
    pub is_linked: bool,
    pub images: Vec<&'a [u8]>,
    /// What each image has to define.
    pub symbols: Vec<(Cow<'a, str>, SymbolKind)>,
    pub requires_unified_memory: bool,
}

impl<'a> Carrier<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, String> {
        elf::whole(bytes)?;
        let file = File::parse(bytes).map_err(elf::unreadable)?;
        if matches!(file.elf_header().e_machine.get(LittleEndian), EM_CUDA | EM_AMDGPU) {
            let code = Code::identify(bytes);
            return Err(format!("it is itself code for {code}. Name the program that carries it"));
        }
        if file.elf_section_table().is_empty() {
            return Err(
                "its section headers were stripped, and they say where its images are".into()
            );
        }
        let is_linked = file.kind() != ObjectKind::Relocatable;
        let mut carrier = Self { is_linked, ..Self::default() };
        if let Some(section) = file.section_by_name(IMAGES_SECTION) {
            carrier.images = unwrap_images(section.data().map_err(elf::unreadable)?)?;
        }
        let tables = match is_linked {
            true => {
                Vec::from_iter(TABLE_SECTIONS.iter().filter_map(|name| file.section_by_name(name)))
            }
            // An entry that must outlast `--gc-sections` has a section of its own.
            false => file
                .sections()
                .filter(|it| it.name().is_ok_and(|it| TABLE_SECTIONS.contains(&it)))
                .collect(),
        };
        carrier.read_tables(&file, &tables)?;
        Ok(carrier)
    }

    fn read_tables(&mut self, file: &File<'a>, tables: &[Section<'a, '_>]) -> Result<(), String> {
        let mut allowance = Allowance::of(file.data());
        let mut loaded = Vec::from_iter(file.sections().filter(|it| it.address() != 0));
        loaded.sort_by_key(|section| section.address());
        let text_at = |address: u64| {
            if !self.is_linked {
                return file.data().get(address as usize..);
            }
            let section = loaded[..loaded.partition_point(|it| it.address() <= address)].last()?;
            section.data().ok()?.get((address - section.address()) as usize..)
        };
        let mut entries = Vec::new();
        for table in tables {
            allowance.spend(table.size().saturating_add(table.relocations().count() as u64))?;
            entries.extend(table_entries(&relocated(file, table).map_err(elf::unreadable)?));
        }
        // Each file that instantiates a template lists its kernel.
        let mut seen = HashSet::new();
        for entry in entries {
            match entry {
                TableEntry::Requires(clauses) => {
                    self.requires_unified_memory |= clauses & UNIFIED_SHARED_MEMORY != 0;
                }
                TableEntry::HostSymbol { .. } => {}
                TableEntry::Symbol { name, kind, .. } => {
                    let name = text_at(name).and_then(|it| CStr::from_bytes_until_nul(it).ok());
                    let name = name.ok_or("its table of kernels and globals is overwritten")?;
                    allowance.spend(name.count_bytes() as u64)?;
                    self.symbols.extend(seen.insert(name).then(|| (name.to_string_lossy(), kind)));
                }
            }
        }
        Ok(())
    }
}

/// The table with its pointers filled in. In an object file they become offsets in the file.
fn relocated(file: &File<'_>, table: &Section<'_, '_>) -> object::Result<Vec<u8>> {
    let mut bytes = table.data()?.to_vec();
    let mut fill = |offset: u64, base: u64, relocation: Relocation| {
        // Only a name's pointer is followed. Any other just has to differ from null.
        let value = base.wrapping_add_signed(relocation.addend()).max(1);
        if let Some(pointer) = bytes.get_mut(offset as usize..).and_then(<[u8]>::first_chunk_mut) {
            *pointer = value.to_le_bytes();
        }
    };
    if file.kind() != ObjectKind::Relocatable {
        for (address, relocation) in file.dynamic_relocations().into_iter().flatten() {
            fill(address.wrapping_sub(table.address()), 0, relocation);
        }
        return Ok(bytes);
    }
    let place_in_file = |relocation: &Relocation| {
        let RelocationTarget::Symbol(index) = relocation.target() else { return None };
        let symbol = file.symbol_by_index(index).ok()?;
        let (start, _) = file.section_by_index(symbol.section_index()?).ok()?.file_range()?;
        start.checked_add(symbol.address())
    };
    for (offset, relocation) in table.relocations() {
        fill(offset, place_in_file(&relocation).unwrap_or(0), relocation);
    }
    Ok(bytes)
}

/// The section is a run of LLVM's "offload binaries", each of which wraps one image.
fn unwrap_images(mut section: &[u8]) -> Result<Vec<&[u8]>, String> {
    let mut images = Vec::new();
    // The linker pads with zeros.
    while let Some(start) = section.iter().position(|&byte| byte != 0) {
        section = &section[start..];
        let version = field(section, 4).map(u32::from_le_bytes);
        if let Some(version @ 2..) = version.filter(|_| section.starts_with(WRAPPER_MAGIC)) {
            return Err(format!("its images are wrapped in version {version}, by a newer LLVM"));
        }
        let damaged = || format!("the wrapper of image {} is overwritten", images.len());
        let (language, image) = take_wrapper(&mut section).ok_or_else(damaged)?;
        images.extend((language == OPENMP).then_some(image));
    }
    Ok(images)
}

/// The header is `{magic, version: u32, bytes, entry's offset, _}`, and the entry is
/// `{_: u16, language: u16, _: u32, _, _, image's offset, image's bytes}`.
fn take_wrapper<'a>(section: &mut &'a [u8]) -> Option<(u16, &'a [u8])> {
    let word = |bytes, offset| field(bytes, offset).map(|it| u64::from_le_bytes(it) as usize);
    let length = word(section, 8).filter(|&length| length >= WRAPPER_HEADER_BYTES)?;
    let wrapper = section.split_off(..length).filter(|it| it.starts_with(WRAPPER_MAGIC))?;
    let entry = wrapper.get(word(wrapper, 16)?..)?;
    let image = wrapper.get(word(entry, 24)?..)?.get(..word(entry, 32)?)?;
    Some((u16::from_le_bytes(field(entry, 2)?), image))
}
