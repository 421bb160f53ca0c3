//! Shows a file's warnings once, though the compiler reads the file again for each device.
//!
//! The steps of one command share a file in memory, of what has been shown. Ferry's clang plugin keeps
//! it for C and C++.

use std::io::Write;
use std::os::fd::IntoRawFd;
use std::process::Command;

use anyhow::{Context, Result};
use rustix::fs::{MemfdFlags, memfd_create};

use crate::installation::setting;

const VARIABLE: &str = "FERRY_INTERNAL_WARNINGS";

pub fn show_once(compiler: &mut Command) -> Result<()> {
    let file =
        memfd_create("warnings", MemfdFlags::empty()).context("cannot make a file in memory")?;
    compiler.env(VARIABLE, format!("/proc/self/fd/{}", file.into_raw_fd()));
    Ok(())
}

/// For all that a step of flang's has printed.
pub fn were_shown(text: &[u8]) -> bool {
    let Some(path) = setting(VARIABLE) else { return false };
    let shown = std::fs::read(&path).unwrap_or_default();
    let noted =
        std::fs::File::options().append(true).open(path).and_then(|mut it| it.write_all(text));
    noted.is_ok() && memchr::memmem::find(&shown, text).is_some()
}
