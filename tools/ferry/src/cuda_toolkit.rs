//! Where the compiler gets NVIDIA's assembler, linker and math library.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::installation::{Installation, setting};

pub const MISSING: &str = "building for an NVIDIA GPU needs CUDA's ptxas, nvlink and libdevice, \
    and none were found. Set CUDA_HOME to a CUDA toolkit, or put its bin folder on PATH";

pub struct Toolkit {
    /// `None` if the compiler finds it by itself.
    pub folder: Option<PathBuf>,
}

impl Toolkit {
    /// The math library, in the places where clang looks for it.
    pub fn libdevice(self) -> Option<PathBuf> {
        let ptxas = which::which("ptxas").ok().and_then(|ptxas| ptxas.canonicalize().ok());
        let of_ptxas = ptxas.and_then(|ptxas| Some(ptxas.parent()?.parent()?.to_owned()));
        let usual = ["/usr/local/cuda", "/usr/lib/cuda"].map(PathBuf::from);
        let folders = self.folder.into_iter().chain(of_ptxas).chain(usual);
        folders.map(|it| it.join("nvvm/libdevice/libdevice.10.bc")).find(|it| it.exists())
    }
}

pub fn find(installation: &Installation) -> Result<Option<Toolkit>> {
    let has_tools = |folder: &Path| folder.join("bin/ptxas").exists();
    for variable in ["CUDA_HOME", "CUDA_PATH"] {
        if let Some(folder) = setting(variable).map(PathBuf::from) {
            ensure!(
                has_tools(&folder),
                "{variable} is {}, which has no bin/ptxas",
                folder.display()
            );
            return Ok(Some(Toolkit { folder: Some(folder) }));
        }
    }
    if which::which("ptxas").is_ok() || has_tools(Path::new("/usr/local/cuda")) {
        return Ok(Some(Toolkit { folder: None }));
    }
    let from_setup = installation.libexec().join("cuda");
    Ok(has_tools(&from_setup).then_some(Toolkit { folder: Some(from_setup) }))
}
