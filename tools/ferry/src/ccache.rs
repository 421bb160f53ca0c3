//! Shows ccache what else an object depends on.
//!
//! It knows the command line and what `-E` prints, which is only the host's code. The targets may
//! come from `FERRY_FOR` or from the machine.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::installation::Installation;
use crate::targets::{self, BuildTarget};

const HEADER: &str = "ferry_for_ccache.h";

pub fn is_looking(arguments: &[OsString]) -> bool {
    let parent = format!("/proc/{}/exe", std::os::unix::process::parent_id());
    arguments.iter().any(|it| it == "-E")
        && std::fs::read_link(parent).is_ok_and(|program| program.ends_with("ccache"))
}

/// `command` has Ferry's flags, and `arguments` are to follow.
pub fn show_device_code(
    command: &mut Command,
    arguments: &[OsString],
    targets: &[BuildTarget],
) -> Result<()> {
    // Several devices' text can only go to standard output.
    let mut to_output = arguments.to_vec();
    if let Some(at) = arguments.array_windows().position(|[option, _]| option == "-o") {
        to_output.drain(at..at + 2);
    }
    let mut for_devices = Command::new(command.get_program());
    for_devices.args(command.get_args()).args(to_output).arg("--offload-device-only");
    let output = for_devices.output().context("cannot run the preprocessor")?;
    // ccache then compiles the file and keeps nothing, and the user sees the compiler's message.
    ensure!(output.status.success(), "the device's code cannot be preprocessed");
    let mut hasher = DefaultHasher::new();
    output.stdout.hash(&mut hasher);
    let summary = format!("ferry for {} {:x}", targets::list(targets), hasher.finish());
    command.arg(format!("-DFERRY_SUMMARY=\"{summary}\""));
    command.arg("-include").arg(Installation::find()?.device_headers().join(HEADER));
    Ok(())
}
