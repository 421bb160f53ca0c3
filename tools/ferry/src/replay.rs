//! `ferry replay`.

use std::ffi::{CString, c_char, c_int};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail, ensure};
use ferry_plugin_registry::PluginKind;
use ferry_recording::EXTENSION;
use libloading::Library;

use crate::installation::{Installation, LIBRARY};

/// The system lays each process out anew, so the next one most likely has the recorded addresses free.
const MOST_TRIES: u32 = 8;
const TRIES_VARIABLE: &str = "FERRY_INTERNAL_TRIES";

#[derive(clap::Args)]
pub struct Arguments {
    /// Uses only this kind of device, as FERRY_ON does
    #[arg(long, value_name = "KIND")]
    on: Option<PluginKind>,
    /// Looks for data races, on the simulator
    #[arg(long)]
    check: bool,
    /// In place of the recorded grid
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    teams: Option<u32>,
    /// For each team, in place of the recorded grid
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    threads: Option<u32>,
    /// A recording, or a folder that has one
    #[arg(value_name = "DIR")]
    recording: PathBuf,
}

fn only_recording(folder: &Path) -> Result<PathBuf> {
    let entries = folder.read_dir().with_context(|| format!("cannot read {}", folder.display()))?;
    let mut files = Vec::from_iter(entries.flatten().map(|it| it.path()));
    files.retain(|it| it.extension().is_some_and(|it| it == EXTENSION));
    files.sort();
    match &files[..] {
        [] => bail!("{} has no recording. `ferry run --record` makes one", folder.display()),
        [only] => Ok(only.clone()),
        _ => {
            let names = files.iter().map(|it| format!("\n  {}", it.display()));
            bail!(
                "{} has several recordings. Name one:{}",
                folder.display(),
                String::from_iter(names)
            )
        }
    }
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let Arguments { on, check, teams, threads, recording } = arguments;
    let file = if recording.is_dir() { only_recording(&recording)? } else { recording };
    let file = CString::new(file.into_os_string().into_vec())?;
    let variables = [on.map(|it| ("FERRY_ON", it.name())), check.then_some(("FERRY_CHECK", "on"))];
    let path = Installation::find()?.lib().join(LIBRARY);
    // SAFETY: the process has one thread, the library is Ferry's own, and it stays loaded.
    let status = unsafe {
        variables.into_iter().flatten().for_each(|(name, value)| std::env::set_var(name, value));
        let library = Box::leak(Box::new(Library::new(path)?));
        let replay = library
            .get::<unsafe extern "C" fn(*const c_char, u32, u32) -> c_int>("__ferry_replay")?;
        replay(file.as_ptr(), teams.unwrap_or(0), threads.unwrap_or(0))
    };
    if let Ok(status) = u8::try_from(status) {
        return Ok(status.into());
    }
    let tries = std::env::var(TRIES_VARIABLE).ok().and_then(|it| it.parse().ok()).unwrap_or(1);
    ensure!(
        tries < MOST_TRIES,
        "the recorded data's addresses are in use. Under gdb, `set disable-randomization off` frees them"
    );
    let mut again = Command::new(std::env::current_exe()?);
    Err(again
        .args(std::env::args_os().skip(1))
        .env(TRIES_VARIABLE, (tries + 1).to_string())
        .exec()
        .into())
}
