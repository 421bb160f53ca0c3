//! LLVM's host threading library: which one a program is linked with, and what it is called.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use ferry_contract::llvm::NEWEST_LIBOMP_ROUTINE;
use object::read::elf::{Dyn, ElfFile64};
use object::{NativeEndian, elf};

use crate::examined::Examined;
use crate::installation::Installation;

/// Debian's, and LLVM's own.
const NAMES: [&str; 2] = ["libomp.so.5", "libomp.so"];

/// The one that a compiler links by itself, if that is older than its `omp.h`, as on Debian.
pub fn outdated_beside(compiler: &Path) -> Option<PathBuf> {
    let path =
        compiler.canonicalize().ok()?.with_file_name("../lib/libomp.so").canonicalize().ok()?;
    let file = Examined::open(&path).ok()?;
    memchr::memmem::find(&file.bytes, NEWEST_LIBOMP_ROUTINE.as_bytes()).is_none().then_some(path)
}

/// The folder of the one that Ferry's set-up has fetched for such a compiler.
pub fn own_folder(installation: &Installation) -> Option<PathBuf> {
    Some(installation.lib().join("ferry/libomp")).filter(|it| it.exists())
}

/// A script links none, and what it starts may bring its own.
pub fn linked_by(program: &OsStr) -> Option<&'static str> {
    let program = Examined::open(&which::which(program).ok()?).ok()?;
    let contents = &*program.bytes;
    let file = ElfFile64::<NativeEndian>::parse(contents).ok()?;
    let (sections, endian) = (file.elf_section_table(), file.endian());
    let (entries, strings) = sections.dynamic(endian, contents).ok()??;
    let strings = sections.strings(endian, contents, strings).ok()?;
    let needed = entries.iter().filter(|entry| entry.tag32(endian) == Some(elf::DT_NEEDED));
    let mut names = needed.filter_map(|entry| strings.get(entry.val32(endian)?).ok());
    names.find_map(|name| NAMES.into_iter().find(|known| known.as_bytes() == name))
}
