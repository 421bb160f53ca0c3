//! Finding and running one of LLVM's tools.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Output;

use ferry_plugin_api::{Error, ErrorKind, JitOptions, Result};

use crate::process;

const LLVM_RELEASE: u32 = ferry_contract::llvm::OWN.number;

/// How much of a failed tool's output goes into the error. The rest is a stack dump.
const COMPLAINT_LINES: usize = 3;
const COMPLAINT_COLUMNS: usize = 300;

#[derive(Debug)]
pub struct Tool {
    path: PathBuf,
}

impl Tool {
    pub fn find(name: &'static str, options: &JitOptions) -> Result<Self> {
        let candidates = match &options.llvm_folder {
            Some(folder) => vec![folder.join(name)],
            None => vec![
                format!("{name}-{LLVM_RELEASE}").into(),
                format!("/usr/lib/llvm-{LLVM_RELEASE}/bin/{name}").into(),
                name.into(),
            ],
        };
        if let Some(path) = candidates.iter().find_map(|path| which::which(path).ok()) {
            return Ok(Self { path });
        }
        let tried: Vec<_> = candidates.iter().map(|path| path.to_string_lossy()).collect();
        Err(Error::new(
            ErrorKind::Unavailable,
            format!(
                "LLVM's `{name}` is needed for bitcode images, and was not found (tried {}). \
                 Install llvm-{LLVM_RELEASE} and lld-{LLVM_RELEASE}, or set FERRY_LLVM_BIN to the \
                 folder that has their programs",
                tried.join(", ")
            ),
        ))
    }

    /// Changes whenever the tool does, or the shared library that holds most of its code.
    pub(crate) fn version_stamp(&self) -> String {
        let program = fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
        let mut files: Vec<PathBuf> = fs::read_dir(program.with_file_name("../lib"))
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| {
                let name = entry.file_name();
                name.to_str()
                    .is_some_and(|name| name.starts_with("libLLVM") && name.contains(".so"))
            })
            .map(|entry| entry.path())
            .collect();
        files.sort();
        files.push(program);
        files.iter().map(|file| file_stamp(file)).collect()
    }

    /// Gives what the tool writes when it reads `input`. If it fails, the error starts with
    /// `failure` and goes on in the tool's own words.
    pub fn run(&self, arguments: &[&str], input: &[u8], failure: &str) -> Result<Vec<u8>> {
        let output = self.output(arguments, input)?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        Err(self.failure(failure, &output))
    }

    pub(crate) fn failure(&self, failure: &str, output: &Output) -> Error {
        let mut message = format!("{failure} ({}: {})", self.path.display(), output.status);
        let complaint = String::from_utf8_lossy(&output.stderr);
        let lines = complaint.lines().take_while(|line| !line.starts_with("PLEASE submit"));
        for line in lines.take(COMPLAINT_LINES) {
            message.push_str("\n  ");
            message.extend(line.chars().take(COMPLAINT_COLUMNS));
        }
        Error::new(ErrorKind::BadImage, message)
    }

    pub(crate) fn output(
        &self,
        arguments: impl IntoIterator<Item: AsRef<OsStr>>,
        input: &[u8],
    ) -> Result<Output> {
        process::run(&self.path, arguments, input).map_err(|error| {
            let message = format!("cannot run {}: {error}", self.path.display());
            Error::new(ErrorKind::Unavailable, message)
        })
    }
}

pub(crate) fn file_stamp(path: &Path) -> String {
    let state = fs::metadata(path).ok().map(|file| (file.len(), file.mtime(), file.mtime_nsec()));
    format!("{path:?} {state:?}\n")
}
