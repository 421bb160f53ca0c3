//! Where the compiler gets NVIDIA's assembler, linker and math library.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::installation::{Installation, setting};

/// `None` if there is one that the compiler finds by itself.
pub fn find(installation: &Installation) -> Result<Option<PathBuf>> {
    let has_tools = |folder: &Path| folder.join("bin/ptxas").exists();
    for variable in ["CUDA_HOME", "CUDA_PATH"] {
        if let Some(folder) = setting(variable).map(PathBuf::from) {
            ensure!(
                has_tools(&folder),
                "{variable} is {}, which has no bin/ptxas",
                folder.display()
            );
            return Ok(Some(folder));
        }
    }
    if which::which("ptxas").is_ok() || has_tools(Path::new("/usr/local/cuda")) {
        return Ok(None);
    }
    let from_setup = installation.libexec().join("cuda");
    ensure!(
        has_tools(&from_setup),
        "building for an NVIDIA GPU needs CUDA's ptxas, nvlink and libdevice, and none were found. \
         Set CUDA_HOME to a CUDA toolkit, or put its bin folder on PATH"
    );
    Ok(Some(from_setup))
}
