//! What an image is, and which device it fits. It reads bytes, and runs nothing.

mod bitcode;
mod carrier;
mod code_object;
mod contents;
mod elf;
mod entries;
mod fit;
mod producer;
mod shared_object;

use std::fmt;

use ferry_plugin_api::{ImageFormat, Processor, TargetId};
use object::elf::{ELFMAG, EM_AARCH64, EM_AMDGPU, EM_X86_64};
use object::read::elf::FileHeader;

pub use carrier::Carrier;
pub use code_object::{Argument, CodeObject, KernelMetadata};
pub use contents::{Contents, Definitions, KernelFacts};
pub use entries::{
    FERRY, OPENMP, SymbolKind, TableEntry, UNIFIED_SHARED_MEMORY, VIRTUAL_TABLE, kernel_origin,
    table_entries,
};
pub use fit::{advice_for, best_for};
pub use producer::releases_named_in;
pub use shared_object::{exports_of, imports_of};

const EM_CUDA: u16 = 190;

/// The kind of code in an image.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Code {
    /// A shared object for a CPU, by its ELF machine number.
    SharedObject {
        machine: u16,
    },
    Cubin(Architecture),
    Ptx(Architecture),
    /// Its kind of GPU can run it, and so can the simulator. The flags say which it was built for.
    Bitcode {
        gpu: Gpu,
        for_gpu: bool,
        for_simulator: bool,
    },
    AmdCodeObject(TargetId),
    Damaged(String),
}

/// An NVIDIA architecture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Architecture {
    pub capability: u32,
    pub serves: Serves,
}

/// The GPUs that have all the features which the code may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Serves {
    Later,
    /// As `sm_100f`. Its cubin says `sm_100`, and serves the same GPUs as that one's.
    Family,
    /// As `sm_90a`.
    Itself,
}

impl Architecture {
    fn parse(name: &str) -> Option<Self> {
        let number = name.strip_prefix("sm_")?;
        let capability = number.trim_end_matches(['a', 'f']).parse().ok()?;
        let serves = match number.chars().last()? {
            'a' => Serves::Itself,
            'f' => Serves::Family,
            _ => Serves::Later,
        };
        Some(Self { capability, serves })
    }

    fn of_cubin(capability: u32, is_exact: bool) -> Self {
        Self { capability, serves: if is_exact { Serves::Itself } else { Serves::Later } }
    }
}

/// The GPU that the compiler had in mind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gpu {
    Nvidia(Architecture),
    Amd(Processor),
}

impl Code {
    pub fn identify(bytes: &[u8]) -> Self {
        if bytes.starts_with(&ELFMAG) {
            identify_elf(bytes).unwrap_or_else(Self::Damaged)
        } else if bytes.starts_with(bitcode::MAGIC) {
            bitcode::identify(bytes)
        } else if let Some(architecture) = ptx_target(bytes) {
            Self::Ptx(architecture)
        } else {
            Self::Damaged("it is not ELF, LLVM bitcode or PTX".into())
        }
    }

    pub fn format(&self) -> ImageFormat {
        match self {
            Self::Ptx(_) => ImageFormat::Ptx,
            Self::Bitcode { .. } => ImageFormat::Bitcode,
            _ => ImageFormat::Elf,
        }
    }
}

fn identify_elf(bytes: &[u8]) -> Result<Code, String> {
    let header = elf::whole(bytes)?;
    let endian = header.endian().map_err(|cause| cause.to_string())?;
    let flags = header.e_flags(endian);
    Ok(match header.e_machine(endian) {
        // CUDA 13 moved the fields, and says so in the ABI version.
        EM_CUDA if header.e_ident.abi_version < 8 => {
            Code::Cubin(Architecture::of_cubin(flags & 0xff, flags & 0x800 != 0))
        }
        EM_CUDA => Code::Cubin(Architecture::of_cubin(flags >> 8 & 0xff, flags & 0x8 != 0)),
        EM_AMDGPU => Code::AmdCodeObject(CodeObject::parse(bytes)?.target),
        machine => Code::SharedObject { machine },
    })
}

/// `.target sm_90` must be the second directive of a PTX module.
fn ptx_target(bytes: &[u8]) -> Option<Architecture> {
    let lines = bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let directive = lines.filter(|line| line.starts_with(b".")).nth(1)?;
    let name = str::from_utf8(directive).ok()?.strip_prefix(".target")?.split(',').next()?.trim();
    Architecture::parse(name)
}

/// The bytes at `offset`, if there are that many.
fn field<const N: usize>(bytes: &[u8], offset: usize) -> Option<[u8; N]> {
    bytes.get(offset..)?.first_chunk().copied()
}

/// Whether a character would steer a terminal or reorder a line.
pub fn steers(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text from a program, with each character that [`steers`] spelled out.
pub fn text(raw: &str) -> String {
    let show = |it: char| if steers(it) { it.escape_default().to_string() } else { it.into() };
    raw.chars().map(show).collect()
}

impl fmt::Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = match self.serves {
            Serves::Later => "",
            Serves::Family => "f",
            Serves::Itself => "a",
        };
        write!(f, "sm_{}{suffix}", self.capability)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SharedObject { machine: EM_X86_64 } => f.write_str("an x86-64 host"),
            Self::SharedObject { machine: EM_AARCH64 } => f.write_str("an AArch64 host"),
            Self::SharedObject { machine } => write!(f, "ELF machine {machine}"),
            Self::Cubin(architecture) => architecture.fmt(f),
            Self::Ptx(architecture) => write!(f, "{architecture} (PTX)"),
            Self::Bitcode { gpu: Gpu::Amd(_), for_gpu: false, .. } => {
                f.write_str("the simulator of AMD's GPUs")
            }
            Self::Bitcode { gpu: Gpu::Amd(name), .. } => write!(f, "{name} (LLVM bitcode)"),
            Self::Bitcode { for_gpu: false, .. } => f.write_str("the simulator"),
            Self::Bitcode { .. } => f.write_str("a GPU (LLVM bitcode)"),
            Self::AmdCodeObject(target) => target.fmt(f),
            Self::Damaged(cause) => write!(f, "no device (a damaged image: {cause})"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn elf_header(machine: u16, abi_version: u8, flags: u32) -> Vec<u8> {
        let mut header = vec![0; 64];
        header[..9].copy_from_slice(&[0x7f, b'E', b'L', b'F', 2, 1, 1, 0x33, abi_version]);
        header[18..20].copy_from_slice(&machine.to_le_bytes());
        header[48..52].copy_from_slice(&flags.to_le_bytes());
        header
    }

    #[test]
    fn cubins_of_cuda_12_and_13_are_read() {
        for (abi_version, flags, name) in [
            (7, 0x005a_055a, "sm_90"),
            (7, 0x005a_0d5a, "sm_90a"),
            (8, 0x0600_5a04, "sm_90"),
            (8, 0x0600_7802, "sm_120"),
        ] {
            assert_eq!(Code::identify(&elf_header(EM_CUDA, abi_version, flags)).to_string(), name);
        }
    }

    #[test]
    fn ptx_gives_its_target() {
        let ptx = b"//\r\n// A comment\r\n\r\n.version 8.4\r\n.target sm_80, debug\r\n";
        assert_eq!(Code::identify(ptx).to_string(), "sm_80 (PTX)");
    }

    #[test]
    fn a_truncated_image_is_damaged() {
        let header = elf_header(EM_X86_64, 0, 0);
        for length in 0..header.len() {
            assert!(matches!(Code::identify(&header[..length]), Code::Damaged(_)), "{length}");
        }
    }
}
