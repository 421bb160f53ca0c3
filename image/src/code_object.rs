//! AMD's code objects: ELF files with a note, in MessagePack, that describes each kernel.

use ferry_plugin_api::TargetId;
use object::LittleEndian;
use object::elf::FileHeader64;
use object::read::elf::{FileHeader, ProgramHeader};
use serde::Deserialize;

const METADATA_NOTE: u32 = 32;

/// The metadata nests five deep. The limit keeps a damaged note from overflowing the stack.
const MOST_NESTING: usize = 16;

pub struct CodeObject<'a> {
    /// As `-mcode-object-version` takes it.
    pub version: u32,
    pub target: TargetId,
    pub kernels: Vec<KernelMetadata<'a>>,
}

#[derive(Deserialize)]
struct Metadata<'a> {
    #[serde(rename = "amdhsa.target")]
    target: &'a str,
    #[serde(rename = "amdhsa.kernels", default, borrow)]
    kernels: Vec<KernelMetadata<'a>>,
}

#[derive(Deserialize)]
pub struct KernelMetadata<'a> {
    #[serde(rename = ".name")]
    pub name: &'a str,
    /// `init` or `fini` for the kernels that run constructors and destructors.
    #[serde(rename = ".kind", default)]
    pub kind: &'a str,
    #[serde(rename = ".args", default, borrow)]
    arguments: Vec<Argument<'a>>,
    #[serde(rename = ".max_flat_workgroup_size")]
    pub max_threads: u32,
    #[serde(rename = ".wavefront_size")]
    pub lanes: u32,
    #[serde(rename = ".group_segment_fixed_size")]
    pub lds_bytes: u32,
    #[serde(rename = ".private_segment_fixed_size")]
    pub stack_bytes: u32,
    /// It recurses, calls through a pointer, or has an array of variable length.
    #[serde(rename = ".uses_dynamic_stack", default)]
    pub has_unmeasured_stack: bool,
    #[serde(rename = ".sgpr_count")]
    pub sgprs: u32,
    #[serde(rename = ".vgpr_count")]
    pub vgprs: u32,
    #[serde(rename = ".sgpr_spill_count", default)]
    pub sgpr_spills: u32,
    #[serde(rename = ".vgpr_spill_count", default)]
    pub vgpr_spills: u32,
}

#[derive(Deserialize)]
pub struct Argument<'a> {
    #[serde(rename = ".offset")]
    pub offset: u32,
    #[serde(rename = ".size")]
    pub bytes: u32,
    #[serde(rename = ".value_kind")]
    kind: &'a str,
}

impl<'a> KernelMetadata<'a> {
    /// Those that a launch passes. The driver fills in the hidden ones.
    pub fn explicit_arguments(&self) -> impl Iterator<Item = &Argument<'a>> {
        self.arguments.iter().filter(|argument| !argument.kind.starts_with("hidden_"))
    }
}

impl<'a> CodeObject<'a> {
    /// Every string in the result lies in `bytes`.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, String> {
        let header = crate::elf::whole(bytes)?;
        let version = u32::from(header.e_ident.abi_version) + 2;
        if version < 4 {
            return Err(format!("it is a code object of version {version}, and 4 is the oldest"));
        }
        let note = metadata_note(bytes).map_err(|cause| cause.to_string())?;
        let mut reader = rmp_serde::Deserializer::from_read_ref(note.ok_or("it has no metadata")?);
        reader.set_max_depth(MOST_NESTING);
        let Metadata { target, kernels } = Metadata::deserialize(&mut reader).map_err(|cause| {
            format!("its metadata is wrong: {}", crate::text(&cause.to_string()))
        })?;
        let target = target.split_once("--").map_or(target, |(_triple, id)| id).parse()?;
        Ok(Self { version, target, kernels })
    }
}

fn metadata_note(bytes: &[u8]) -> object::Result<Option<&[u8]>> {
    let header = FileHeader64::<LittleEndian>::parse(bytes)?;
    // The linker gathers the notes in one segment.
    let segments = header.program_headers(LittleEndian, bytes)?.iter();
    let notes = segments.filter_map(|it| it.notes(LittleEndian, bytes).transpose()).next();
    let Some(mut notes) = notes.transpose()? else { return Ok(None) };
    while let Some(note) = notes.next()? {
        if note.name() == b"AMDGPU" && note.n_type(LittleEndian) == METADATA_NOTE {
            return Ok(Some(note.desc()));
        }
    }
    Ok(None)
}
