//! A libomp that fits `omp.h`. Debian gives every LLVM that of release 19, which stops a program that
//! names one of the later header's memory spaces.

use std::path::Path;

use anyhow::{Context, Result};
use ferry_contract::llvm::{NEWEST_LIBOMP_ROUTINE, OWN};
use xshell::{Shell, cmd};

use crate::layout::{self, is_newer, llvm_tool, replace};
use crate::setup;

/// Debian's, so that a library which was linked with Debian's shares this copy.
const SONAME: &str = "libomp.so.5";

/// Under a tree's `lib`.
pub const FOLDER: &str = "ferry/libomp";

const DOWNLOAD: &str = "libomp";

/// Ferry works without it, and `ferry doctor` then says what does not.
pub fn download(shell: &Shell) -> Result<()> {
    let of_llvm = shell.read_binary_file(llvm_tool("../lib/libomp.so"))?;
    if String::from_utf8_lossy(&of_llvm).contains(NEWEST_LIBOMP_ROUTINE) {
        return Ok(());
    }
    let outcome = layout::download_once(shell, DOWNLOAD, |folder| {
        let packages = [format!("llvm-openmp={}", OWN.number), "patchelf".into()];
        setup::from_conda_forge(shell, folder, &packages)
            .context("it takes micromamba, mamba or conda")??;
        // A conda's files are links into its cache.
        shell.copy_file(folder.join("lib/libomp.so"), folder.join(SONAME))?;
        Ok(cmd!(shell, "{folder}/bin/patchelf --set-soname {SONAME} {folder}/{SONAME}").run()?)
    });
    outcome.unwrap_or_else(|cause| eprintln!("libomp {} is left out: {cause:#}", OWN.number));
    Ok(())
}

pub fn add_to(shell: &Shell, lib: &Path) -> Result<()> {
    let (download, folder) = (layout::downloads().join(DOWNLOAD), lib.join(FOLDER));
    if download.join("unpacked").exists() && !is_newer(&folder.join(SONAME), [&download]) {
        shell.create_dir(&folder)?;
        layout::symlink(Path::new(SONAME), &folder.join("libomp.so"))?;
        replace(&folder.join(SONAME), |new| Ok(shell.copy_file(download.join(SONAME), new)?))?;
    }
    Ok(())
}
