//! `ferry run`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use ferry_plugin_registry::PluginKind;
use ferry_terms::settings::{RUN_VARIABLE, Selection};

use crate::installation::{Installation, LIBRARY, prepend};

#[derive(clap::Args)]
pub struct Arguments {
    /// Uses only this kind of device, as FERRY_ON does
    #[arg(long, value_name = "KIND")]
    on: Option<PluginKind>,
    /// Reports mistakes and waste in the program's mapping, as FERRY_CHECK does
    #[arg(long)]
    check: bool,
    /// Writes a trace for Perfetto, and prints where the time went, as LIBOMPTARGET_PROFILE does
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// Saves the region that fails, for `ferry replay`, as FERRY_RECORD does
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
    /// Saves this region instead, at its first launch or at number COUNT, as FERRY_RECORD_AT does
    #[arg(long, value_name = "FILE:LINE[:COUNT]", requires = "record", value_parser = selection)]
    at: Option<String>,
    /// The program, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    program: Vec<OsString>,
}

fn selection(text: &str) -> Result<String, String> {
    text.parse::<Selection>().map(|_| text.into())
}

pub fn command(arguments: Arguments) -> Result<Command> {
    let lib = Installation::find()?.lib();
    // Preloading beats a DT_RPATH to LLVM's library. But LD_PRELOAD cannot hold a space, so such a
    // folder is left to the search path.
    let has_space = lib.as_os_str().as_encoded_bytes().contains(&b' ');
    let library = if has_space { LIBRARY.into() } else { lib.join(LIBRARY) };
    let mut command = Command::new(&arguments.program[0]);
    // libomp goes first, as in a program's own order: it hands some routines on to what follows it.
    let libomp = crate::libomp::linked_by(&arguments.program[0]).map(Into::into);
    command.env("LD_PRELOAD", prepend("LD_PRELOAD", libomp.into_iter().chain([library]))?);
    command.env("LD_LIBRARY_PATH", prepend("LD_LIBRARY_PATH", [lib])?);
    command.envs(arguments.check.then_some(("FERRY_CHECK", "on")));
    if let Some(file) = arguments.profile {
        // The program may change its folder before it first offloads.
        let file = std::path::absolute(file)?;
        let is_writable = file.parent().is_some_and(Path::is_dir) && !file.is_dir();
        ensure!(
            is_writable,
            "the profile {} must be a file in a folder that exists",
            file.display()
        );
        let run = format!(
            "{} {:?}",
            std::process::id(),
            SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
        );
        command.env("LIBOMPTARGET_PROFILE", file).env(RUN_VARIABLE, run);
    }
    if let Some(folder) = arguments.record {
        std::fs::create_dir_all(&folder)
            .with_context(|| format!("cannot make the folder {}", folder.display()))?;
        command.env("FERRY_RECORD", std::path::absolute(folder)?);
        command.env("FERRY_RECORD_AT", arguments.at.unwrap_or_default());
    }
    command.envs(arguments.on.map(|kind| ("FERRY_ON", kind.name()))).args(&arguments.program[1..]);
    Ok(command)
}
