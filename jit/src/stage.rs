//! Ferry's compiler stage, as `opt` runs it.

use std::ffi::OsString;
use std::path::PathBuf;

use ferry_plugin_api::{Error, ErrorKind, JitOptions, Result};

use crate::tool::{Tool, file_stamp};

/// Under the folder of the library.
pub const STAGE_FILE: &str = "ferry/libferry-compiler.so";

/// What to tell a user whose LLVM cannot load it.
pub const HOW_TO_BUILD_THE_STAGE: &str = "It takes an LLVM 22 that has plugins enabled. To build it \
    for yours, run `FERRY_LLVM_BIN=FOLDER make install` in Ferry's source, where FOLDER has that \
    LLVM's programs and FOLDER/../include has its headers and clang's.";

pub struct CompilerStage(PathBuf);

impl CompilerStage {
    pub fn find(options: &JitOptions) -> Result<Self> {
        let file = options.library_folder.join(STAGE_FILE);
        if file.exists() {
            return Ok(Self(file));
        }
        let message =
            format!("{} is missing. Install Ferry whole, with `make install`", file.display());
        Err(Error::new(ErrorKind::Unavailable, message))
    }

    /// Changes whenever the stage does.
    pub fn version_stamp(&self) -> String {
        file_stamp(&self.0)
    }

    /// Gives what `opt` writes when it runs the passes on an image.
    pub fn run(
        &self,
        opt: &Tool,
        passes: &str,
        options: &[&str],
        bitcode: &[u8],
    ) -> Result<Vec<u8>> {
        let load = OsString::from_iter(["-load-pass-plugin=".as_ref(), self.0.as_os_str()]);
        let own = [load, format!("-passes={passes}").into()];
        let output = opt.output(own.into_iter().chain(options.iter().map(Into::into)), bitcode)?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let complaint = String::from_utf8_lossy(&output.stderr);
        // LLVM's own errors start with the tool's name.
        Err(match complaint.strip_prefix("error: ") {
            Some(refusal) => Error::new(ErrorKind::BadImage, refusal.trim_end()),
            None if complaint.contains(STAGE_FILE) && !complaint.contains("PLEASE submit") => {
                let failure = opt.failure("`opt` cannot load Ferry's compiler stage", &output);
                Error::new(
                    ErrorKind::Unavailable,
                    format!("{}\n  {HOW_TO_BUILD_THE_STAGE}", failure.message),
                )
            }
            None => opt.failure("the bitcode image is damaged, or is from a newer LLVM", &output),
        })
    }
}
