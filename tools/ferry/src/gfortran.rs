//! What an `mpifort` or a makefile that was made for gfortran passes to flang.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use ferry_contract::kernel_table::key;

use crate::installation::{Installation, flag, user_folder};

/// flang refuses these. None changes a result: it already allows what the first three do.
const UNKNOWN_TO_FLANG: [&str; 6] = [
    "-fallow-argument-mismatch",
    "-fallow-invalid-boz",
    "-ffree-line-length-",
    "-fdebug-prefix-map=",
    "-ffile-prefix-map=",
    "-fstack-protector",
];

/// The place of the first `-I` whose folder has the file, and that file.
fn included(arguments: &[OsString], name: &str) -> Option<(usize, PathBuf)> {
    let file_in = |word: &OsString| {
        Some(Path::new(OsStr::from_bytes(word.as_bytes().strip_prefix(b"-I")?)).join(name))
    };
    arguments
        .iter()
        .enumerate()
        .find_map(|(place, word)| Some((place, file_in(word).filter(|it| it.exists())?)))
}

/// gfortran's modules are compressed, and flang's are text.
fn is_gfortrans(module: &Path) -> bool {
    let mut start = [0; 2];
    File::open(module).and_then(|mut it| it.read_exact(&mut start)).is_ok() && start == *b"\x1f\x8b"
}

/// Gives the folder of a module `mpi` that has what `mpif.h` has.
fn make_mpi_module(flang: &Path, arguments: &[OsString], header: &Path) -> Result<PathBuf> {
    let cache = user_folder("XDG_CACHE_HOME", ".cache").context("there is no home folder")?;
    let folder = cache.join(format!("mpi-{:x}", key(header.as_os_str().as_bytes())));
    std::fs::create_dir_all(&folder)
        .with_context(|| format!("cannot make {}", folder.display()))?;
    let mut source = tempfile::Builder::new().suffix(".f90").tempfile()?;
    source.write_all(b"module mpi\ninclude 'mpif.h'\nend module\n")?;
    let mut command = Command::new(flang);
    command.args(arguments.iter().filter(|it| it.as_bytes().starts_with(b"-I") && it.len() > 2));
    command.args(["-fsyntax-only", "-w", "-module-dir"]).arg(&folder).arg(source.path());
    ensure!(command.status()?.success(), "flang refuses {}", header.display());
    Ok(folder)
}

pub fn fit_to_flang(mut arguments: Vec<OsString>, flang: &Path) -> Result<Vec<OsString>> {
    let is_unknown = |word: &OsString| {
        UNKNOWN_TO_FLANG.iter().any(|it| word.as_bytes().starts_with(it.as_bytes()))
    };
    arguments.retain(|word| !is_unknown(word));
    let header = included(&arguments, "mpif.h");
    if let Some((place, _)) = included(&arguments, "mpif-sizeof.h") {
        arguments.insert(place, flag("-I", &Installation::find()?.lib().join("ferry/openmpi")));
    }
    if let Some((_, header)) = header
        && let Some((place, _)) = included(&arguments, "mpi.mod").filter(|it| is_gfortrans(&it.1))
    {
        let folder = make_mpi_module(flang, &arguments, &header)
            .context("cannot make the module `mpi` for flang")?;
        // That module declares no interfaces, and one routine takes buffers of any type.
        arguments.splice(
            place..place,
            [flag("-I", &folder), "-Wno-incompatible-implicit-interfaces".into()],
        );
    }
    Ok(arguments)
}
