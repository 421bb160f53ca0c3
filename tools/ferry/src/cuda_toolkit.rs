//! Where the compiler gets NVIDIA's assembler, linker and math library.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::installation::{Installation, setting, user_folder};

pub const MISSING: &str = "building for an NVIDIA GPU needs CUDA's ptxas, nvlink and libdevice, \
    and none were found. Run `ferry fetch-cuda`, or set CUDA_HOME to a CUDA toolkit";

pub const LIBDEVICE: &str = "nvvm/libdevice/libdevice.10.bc";

pub struct Toolkit {
    /// It has `bin/ptxas`.
    pub home: PathBuf,
    /// It has the headers and the math library, where clang wants them.
    pub for_clang: PathBuf,
}

impl Toolkit {
    fn at(home: PathBuf) -> Option<Self> {
        // NVIDIA's layout, conda's and Debian's.
        let folders = ["", "targets/x86_64-linux", "targets/sbsa-linux", "lib/cuda"];
        let is_whole =
            |it: &PathBuf| ["bin", "include", LIBDEVICE].iter().all(|part| it.join(part).exists());
        let for_clang =
            folders.iter().map(|it| home.join(it).components().collect()).find(is_whole)?;
        has_programs(&home).then_some(Self { home, for_clang })
    }

    pub fn libdevice(&self) -> PathBuf {
        self.for_clang.join(LIBDEVICE)
    }
}

fn has_programs(home: &Path) -> bool {
    home.join("bin/ptxas").exists()
}

/// Where `ferry fetch-cuda` may put the tools: for all who use this installation, or for one user.
pub fn own_folders(installation: &Installation) -> impl Iterator<Item = PathBuf> {
    let of_user = user_folder("XDG_DATA_HOME", ".local/share");
    [installation.libexec()].into_iter().chain(of_user).map(|it| it.join("cuda"))
}

pub fn find(installation: &Installation) -> Result<Option<Toolkit>> {
    for variable in ["CUDA_HOME", "CUDA_PATH"] {
        if let Some(home) = setting(variable).map(PathBuf::from) {
            let lacks = |what| format!("{variable} is {}, which has no {what}", home.display());
            ensure!(has_programs(&home), lacks("bin/ptxas"));
            let toolkit = Toolkit::at(home.clone());
            return toolkit.with_context(|| lacks("`include` and `nvvm/libdevice`")).map(Some);
        }
    }
    let ptxas = which::which("ptxas").ok().and_then(|ptxas| ptxas.canonicalize().ok());
    let of_ptxas = ptxas.and_then(|ptxas| Some(ptxas.parent()?.parent()?.to_owned()));
    let usual = ["/usr/local/cuda".into(), "/usr".into()];
    Ok(of_ptxas.into_iter().chain(usual).chain(own_folders(installation)).find_map(Toolkit::at))
}
