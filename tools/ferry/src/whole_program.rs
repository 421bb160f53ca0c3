//! Has `ptxas` assemble an image whole, where LLVM's link always asks it for code to be linked.
//!
//! Such code keeps to a calling convention, even around a division, and so takes more registers.
//! `ferry` poses as both of CUDA's programs. As `ptxas` it only writes down what was asked. As `nvlink`
//! it knows whether there is anything else to link.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output};

use anyhow::{Context, Result};
use ferry_contract::OPEN_STACK_SYMBOL;

/// Under the installation's `lib`. The link takes it for a CUDA toolkit.
pub const FOLDER: &str = "ferry/whole-program";

const POSTPONED: &[u8] = b"ferry: to be assembled\0";

/// What ends in a zero byte each.
fn words(bytes: &[u8]) -> impl DoubleEndedIterator<Item = &OsStr> {
    bytes.strip_suffix(&[0]).unwrap_or(bytes).split(|it| *it == 0).map(OsStr::from_bytes)
}

fn output_of(arguments: &[OsString]) -> Result<&OsString> {
    let pair = arguments.array_windows().find(|[option, _]| option == "-o");
    Ok(&pair.context("this program is only for the link to call")?[1])
}

pub fn postpone(arguments: &[OsString]) -> Result<ExitCode> {
    let (object, mut text) = (output_of(arguments)?, POSTPONED.to_vec());
    arguments.iter().for_each(|it| text.extend(it.as_bytes().iter().chain(&[0])));
    std::fs::write(object, text).with_context(|| format!("cannot write {}", object.display()))?;
    Ok(ExitCode::SUCCESS)
}

/// Runs the program that the link would have found without Ferry's folder.
fn run<'a>(name: &str, arguments: impl IntoIterator<Item = &'a OsStr>) -> Result<Output> {
    let linker = std::fs::read(format!("/proc/{}/cmdline", std::os::unix::process::parent_id()))?;
    let folders = words(&linker).filter_map(|it| it.as_bytes().strip_prefix(b"--cuda-path="));
    let toolkit =
        folders.map(|it| Path::new(OsStr::from_bytes(it))).rfind(|it| !it.ends_with(FOLDER));
    let program = toolkit.map(|it| it.join("bin").join(name)).filter(|it| it.exists());
    let program = program.unwrap_or_else(|| PathBuf::from(name));
    Command::new(&program)
        .args(arguments)
        .output()
        .with_context(|| format!("cannot run {}", program.display()))
}

fn show(output: Output) -> Result<ExitCode> {
    std::io::stdout().write_all(&output.stdout)?;
    std::io::stderr().write_all(&output.stderr)?;
    Ok(if output.status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn has_open_stack(asked: &[u8]) -> Result<bool> {
    let source = words(asked).find(|it| Path::new(it).extension().is_some_and(|it| it == "s"));
    let code = std::fs::read(source.context("no PTX was named")?)?;
    Ok(String::from_utf8_lossy(&code).contains(OPEN_STACK_SYMBOL))
}

pub fn link(arguments: &[OsString]) -> Result<ExitCode> {
    let image = output_of(arguments)?;
    let is_object = |it: &&OsString| *it != image && Path::new(it).is_file();
    let objects: Vec<_> =
        arguments.iter().filter(is_object).map(std::fs::read).collect::<Result<_, _>>()?;
    let is_alone =
        objects.len() == 1 && !arguments.iter().any(|it| it == "-r" || it == "--relocatable-link");
    for asked in objects.iter().filter_map(|it| it.strip_prefix(POSTPONED)) {
        if is_alone && !has_open_stack(asked)? {
            let mut whole = Vec::from_iter(words(asked).filter(|it| *it != "-c"));
            let place = whole.iter().position(|it| *it == "-o").context("no output was named")?;
            whole[place + 1] = image;
            let output = run("ptxas", whole)?;
            // It takes a missing variable for a new one. The usual way names what is missing.
            let lacks_symbol =
                String::from_utf8_lossy(&output.stderr).contains("Unresolved extern");
            if output.status.success() && !lacks_symbol {
                return show(output);
            }
        }
        if show(run("ptxas", words(asked))?)? != ExitCode::SUCCESS {
            return Ok(ExitCode::FAILURE);
        }
    }
    show(run("nvlink", arguments.iter().map(OsString::as_os_str))?)
}
