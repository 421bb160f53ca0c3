//! Whether a compiler can load Ferry's plugins.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, bail};
use ferry_jit::HOW_TO_BUILD_THE_STAGE;

use crate::installation::{Installation, flag};

/// The compiler's own message would not say what to do. One that cannot be started passes, since
/// whoever runs it next reports that.
pub fn check(installation: &Installation, compiler: &Path, front_end: &[OsString]) -> Result<()> {
    let mut empty_module = Command::new(compiler);
    empty_module
        .args(front_end)
        .args(["-emit-llvm", "-o", "-", "-x", "ir", "-"])
        .stdin(Stdio::null());
    empty_module.arg(flag("-fpass-plugin=", &installation.compiler_stage()));
    match empty_module.output() {
        Ok(output) if !output.status.success() => {
            let complaint = String::from_utf8_lossy(&output.stderr);
            bail!(
                "{} cannot load Ferry's compiler stage, without which programs can be wrong\n  {}\n  \
                 {HOW_TO_BUILD_THE_STAGE}",
                compiler.display(),
                complaint.lines().next().unwrap_or("It does not say why.")
            )
        }
        _ => Ok(()),
    }
}
