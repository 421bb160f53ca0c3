//! The contents of a shared object, a cubin or an AMD code object.

use object::elf::EM_AMDGPU;
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SymbolIndex};

use super::{Contents, KernelFacts};
use crate::{CodeObject, EM_CUDA, elf, field};

type File<'a> = ElfFile64<'a, LittleEndian>;

// A record of `.nv.info` is `{form: u8, attribute: u8, value: u16}`. In this form, the value counts
// bytes that follow.
const SIZED_FORM: u8 = 4;
// These are followed by a function's symbol and a number.
const REGISTERS: u8 = 0x2f;
const STACK_BYTES: u8 = 0x12;

impl Contents {
    pub fn of_elf(bytes: &[u8]) -> Result<Self, String> {
        elf::whole(bytes)?;
        let file = File::parse(bytes).map_err(elf::unreadable)?;
        let mut contents = Self::default();
        for symbol in file.symbols().chain(file.dynamic_symbols()) {
            let Some(section) = symbol.section_index() else { continue };
            let name = String::from_utf8_lossy(symbol.name_bytes().map_err(elf::unreadable)?);
            let (start, size) = (symbol.address(), symbol.size());
            let value = || file.section_by_index(section).ok()?.data_range(start, size).ok()?;
            contents.define(&name, value);
        }
        match file.elf_header().e_machine.get(LittleEndian) {
            EM_CUDA => contents.read_cubin(&file),
            EM_AMDGPU if file.elf_program_headers().is_empty() => {}
            EM_AMDGPU => contents.read_code_object(&CodeObject::parse(bytes)?),
            _ => {}
        }
        Ok(contents)
    }

    fn read_code_object(&mut self, code: &CodeObject<'_>) {
        for kernel in &code.kernels {
            let facts = self.facts(kernel.name);
            facts.bound_threads(kernel.max_threads);
            *facts = KernelFacts {
                registers: Some(kernel.vgprs),
                scalar_registers: Some(kernel.sgprs),
                spilled_registers: Some(kernel.vgpr_spills.saturating_add(kernel.sgpr_spills)),
                shared_bytes: Some(kernel.lds_bytes.into()),
                stack_bytes: Some(kernel.stack_bytes).filter(|_| !kernel.has_unmeasured_stack),
                ..*facts
            };
        }
    }

    fn read_cubin(&mut self, file: &File<'_>) {
        let records = file.section_by_name(".nv.info").and_then(|section| section.data().ok());
        let mut records = records.unwrap_or_default();
        // Each record may name the same symbol, so each name is read only at the end.
        let mut numbers = std::collections::BTreeMap::new();
        while let Some((attribute, value)) = take_record(&mut records) {
            let number = |offset| field(value, offset).map(u32::from_le_bytes);
            if let (REGISTERS | STACK_BYTES, Some(symbol)) = (attribute, number(0)) {
                numbers.insert((symbol, attribute), number(4).filter(|&it| it != u32::MAX));
            }
        }
        for ((symbol, attribute), number) in numbers {
            let symbol = file.symbol_by_index(SymbolIndex(symbol as usize));
            let Ok(name) = symbol.and_then(|symbol| symbol.name()) else { continue };
            let facts = self.facts(name);
            facts.shared_bytes = Some(0);
            match attribute {
                REGISTERS => facts.registers = number,
                _ => facts.stack_bytes = number,
            }
        }
        for section in file.sections() {
            if let Some(kernel) = section.name().ok().and_then(|it| it.strip_prefix(".nv.shared."))
            {
                self.facts(kernel).shared_bytes = Some(section.size());
            }
        }
    }
}

fn take_record<'a>(records: &mut &'a [u8]) -> Option<(u8, &'a [u8])> {
    let [form, attribute, value @ ..] = field::<4>(records.split_off(..4)?, 0)?;
    let length = if form == SIZED_FORM { u16::from_le_bytes(value) } else { 0 };
    Some((attribute, records.split_off(..length.into())?))
}
