//! The C library of the oldest system that `make dist` serves.
//!
//! Once it has been downloaded, every build links with it, so the tests run the binaries that ship.

use std::path::PathBuf;

use anyhow::Result;
use xshell::Shell;

use crate::{layout, setup};

/// That of Red Hat 8, which many clusters run.
pub const GLIBC: &str = "2.28";
pub const MISSING: &str = "linking with an old glibc takes x86-64, and micromamba, mamba or conda";

const COMPLETE: &str = "complete";

pub struct OldSystem {
    folder: PathBuf,
}

fn folder() -> PathBuf {
    layout::downloads().join(format!("glibc-{GLIBC}"))
}

/// Does nothing where it cannot be had.
pub fn download(shell: &Shell) -> Result<()> {
    if OldSystem::find().is_some() || !cfg!(target_arch = "x86_64") {
        return Ok(());
    }
    shell.remove_path(folder())?;
    // The last is for the test that runs a program on that system.
    let others = ["kernel-headers_linux-64=4.18", "libgcc", "llvm-openmp=22"].map(String::from);
    let packages = [&[format!("sysroot_linux-64={GLIBC}")][..], &others].concat();
    if setup::from_conda_forge(shell, &folder(), &packages).transpose()?.is_some() {
        shell.write_file(folder().join(COMPLETE), "")?;
    }
    Ok(())
}

impl OldSystem {
    pub fn find() -> Option<Self> {
        let folder = folder().canonicalize().ok()?;
        folder.join(COMPLETE).exists().then_some(Self { folder })
    }

    fn sysroot(&self) -> String {
        format!("{}/x86_64-conda-linux-gnu/sysroot", self.folder.display())
    }

    pub fn link_flags(&self) -> Vec<String> {
        let (sysroot, folder) = (self.sysroot(), self.folder.display());
        // GCC searches its own system's libraries before a sysroot's, but after a -B folder.
        vec![
            format!("--sysroot={sysroot}"),
            format!("-B{sysroot}/usr/lib64"),
            format!("-L{folder}/lib"),
        ]
    }

    /// For the crates that compile C, and for tools/ferry/build.rs.
    pub fn cargo_environment(&self) -> [(&str, String); 2] {
        [
            ("HOST_CFLAGS", format!("--sysroot={}", self.sysroot())),
            ("FERRY_LINK_FLAGS", self.link_flags().join("\n")),
        ]
    }
}
