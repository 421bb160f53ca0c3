//! Where AMD's math library is. It is all that building for AMD's GPUs needs of ROCm.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::installation::setting;

const MATH_LIBRARY: &str = "ocml.bc";

/// Under the root of ROCm, of conda's packages, and of Debian's.
const FOLDERS: [&str; 3] =
    ["amdgcn/bitcode", "lib/amdgcn/bitcode", "lib/x86_64-linux-gnu/amdgcn/bitcode"];

fn under(root: &Path) -> Option<PathBuf> {
    FOLDERS.iter().map(|it| root.join(it).join(MATH_LIBRARY)).find(|it| it.exists())
}

pub fn math_library() -> Result<PathBuf> {
    if let Some(folder) = setting("HIP_DEVICE_LIB_PATH").map(PathBuf::from) {
        let library = Some(folder.join(MATH_LIBRARY)).filter(|it| it.exists());
        return library.with_context(|| {
            format!("HIP_DEVICE_LIB_PATH is {}, which has no {MATH_LIBRARY}", folder.display())
        });
    }
    if let Some(root) = setting("ROCM_PATH").map(PathBuf::from) {
        return under(&root).with_context(|| {
            format!("ROCM_PATH is {}, which has no {}/{MATH_LIBRARY}", root.display(), FOLDERS[0])
        });
    }
    ["/opt/rocm", "/usr"].iter().find_map(|root| under(Path::new(root))).context(
        "AMD's math library was not found, and kernels that call math functions need it. Install \
         it (Debian: rocm-device-libs), or set ROCM_PATH",
    )
}
