//! Gives the devices' links what the program's shared libraries offer.
//!
//! `ferry` poses as `clang-linker-wrapper`, which is the first step to know every input of a link.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use ferry_contract::lending::{SECTION, Unit};
use object::read::elf::ElfFile64;
use object::{NativeEndian, Object, ObjectKind, ObjectSection};

use crate::examined::Examined;
use crate::installation::flag;
use crate::targets::host_triple;

/// The `-B` folder, under the installation's `lib`.
pub const FOLDER: &str = "ferry/link";
pub const WRAPPER: &str = "clang-linker-wrapper";

/// What follows each `name` among a linker's arguments, in the same word or the next.
pub fn values_of<'a>(name: &'a str, words: &'a [OsString]) -> impl Iterator<Item = &'a OsStr> {
    words.iter().enumerate().filter_map(move |(place, word)| {
        match word.as_bytes().strip_prefix(name.as_bytes())? {
            [] => words.get(place + 1).map(OsString::as_os_str),
            joined => Some(OsStr::from_bytes(joined)),
        }
    })
}

/// The files that may be shared libraries.
fn inputs(words: &[OsString]) -> Vec<PathBuf> {
    let search = |name: &OsStr| {
        let file = match name.as_bytes().strip_prefix(b":") {
            Some(whole) => OsStr::from_bytes(whole).into(),
            None => OsString::from_iter(["lib".as_ref(), name, ".so".as_ref()]),
        };
        values_of("-L", words).map(|folder| Path::new(folder).join(&file)).find(|it| it.exists())
    };
    let output = values_of("-o", words).last();
    let is_by_path = |it: &&OsString| {
        memchr::memmem::find(it.as_bytes(), b".so").is_some() && Some(it.as_os_str()) != output
    };
    let by_path = words.iter().filter(is_by_path).map(PathBuf::from).filter(|it| it.is_file());
    by_path.chain(values_of("-l", words).filter_map(search)).collect()
}

/// A long command comes in a file.
fn expanded(arguments: &[OsString]) -> Vec<OsString> {
    let of_file = |word: &OsString| {
        let text = std::fs::read(OsStr::from_bytes(word.as_bytes().strip_prefix(b"@")?)).ok()?;
        Some(Vec::from_iter(
            shlex::bytes::split(&text)?.iter().map(|it| OsStr::from_bytes(it).into()),
        ))
    };
    arguments.iter().flat_map(|word| of_file(word).unwrap_or_else(|| vec![word.clone()])).collect()
}

pub fn link(arguments: &[OsString]) -> Result<ExitCode> {
    let driver = std::fs::read_link(format!("/proc/{}/exe", std::os::unix::process::parent_id()))?;
    let beside = Some(driver.with_file_name(WRAPPER)).filter(|it| it.exists());
    let mut wrapper = Command::new(beside.unwrap_or_else(|| WRAPPER.into()));
    wrapper.args(arguments);
    let failure = || {
        format!("cannot run {WRAPPER} (Debian: clang-tools-{})", ferry_contract::llvm::OWN.number)
    };

    let (words, mut folder) = (expanded(arguments), None);
    for library in inputs(&words).iter().filter_map(|it| Examined::open(it).ok()) {
        let Ok(file) = ElfFile64::<NativeEndian>::parse(&*library.bytes) else { continue };
        if file.kind() != ObjectKind::Dynamic || file.section_by_name(".llvm.offloading").is_none()
        {
            continue;
        }
        // There a symbol only has to exist, as the host runtime binds it. The wrapper passes on `-l` itself.
        if words.iter().any(|word| *word == library.path) {
            let passed = [
                "--push-state".as_ref(),
                "--as-needed".as_ref(),
                &*library.path,
                "--pop-state".as_ref(),
            ];
            wrapper.args(passed.map(|it| flag(&format!("--device-linker={}=", host_triple()), it)));
        }
        let section = file.section_by_name_bytes(SECTION.to_bytes()).and_then(|it| it.data().ok());
        for Unit { triple, mark, bitcode } in Unit::all_in(section.unwrap_or_default()) {
            let folder = match &mut folder {
                Some(folder) => folder,
                None => {
                    folder.insert(tempfile::tempdir().context("cannot make a temporary folder")?)
                }
            };
            let name: String =
                mark.iter().filter(|it| it.is_ascii_alphanumeric()).map(|it| *it as char).collect();
            let path = folder.path().join(name + ".bc");
            // A library may be named twice.
            if !path.exists() {
                std::fs::write(&path, bitcode)
                    .with_context(|| format!("cannot write {}", path.display()))?;
                wrapper.arg(flag(
                    &format!("--device-linker={}=", String::from_utf8_lossy(triple)),
                    &path,
                ));
            }
        }
    }
    if folder.is_none() {
        return Err(wrapper.exec()).with_context(failure);
    }
    let status = wrapper.status().with_context(failure)?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
