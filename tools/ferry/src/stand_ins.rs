//! The programs as which `ferry` poses, for what the drivers do and no pass can change.
//!
//! flang's driver looks for its programs in a `-B` folder first, where they are this one.
//!
//! | As | Because |
//! |---|---|
//! | `flang` | The driver has no way to give its front end a plugin for some steps only. That can also print an error and still succeed, and warns of each file. And for NVIDIA's GPUs the driver has no `-foffload-lto`, and always asks for assembly |
//! | `ptxas` | The driver then runs that on each file, where the link needs the bitcode |
//! | `host-device-ld` | A host device's image would get a sanitizer's library of its own, beside the program's |

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result};
use ferry_contract::{LIBDEVICE_VARIABLE, UNTUNED, UNTUNED_VARIABLE};

use crate::installation::Installation;
use crate::{cuda_toolkit, shared_libraries, warnings, whole_program};

/// The `-B` folder, under the installation's `lib`.
pub const FOLDER: &str = "ferry/stand-ins";

pub const HOST_DEVICE_LINKER: &str = "ferry/stand-ins/host-device-ld";

/// With no CUDA to ask, the drivers name a PTX version that is too old for any GPU.
pub const PTX_FEATURE: &str = "+ptx80";

/// flang's own is 3.1, which lacks `use_device_addr`.
const DEFAULT_VERSION: &str = "-fopenmp-version=52";

/// flang says this of each file.
const KNOWN_WARNING: &str = "OpenMP support for version 52 in flang is still incomplete";

/// Does the work of the program called `name`, if it is one that `ferry` poses as.
pub fn act_as(name: &OsStr) -> Option<Result<ExitCode>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    match name.to_str()? {
        "flang" => Some(front_end(arguments).and_then(fail_on_errors)),
        "ptxas" if arguments.iter().any(|it| it == "-o") => {
            Some(whole_program::postpone(&arguments))
        }
        "ptxas" => Some(keep_bitcode(&arguments).map(|()| ExitCode::SUCCESS)),
        "nvlink" => Some(whole_program::link(&arguments)),
        shared_libraries::WRAPPER => Some(shared_libraries::link(&arguments)),
        "host-device-ld" => Some(link_without_sanitizers(arguments)),
        _ => None,
    }
}

/// The program exports their functions.
fn link_without_sanitizers(mut arguments: Vec<OsString>) -> Result<ExitCode> {
    let is_sanitizer = |file: &str| file.contains("/libclang_rt.") && file.contains("san");
    // That one has what each image needs a copy of.
    let is_left_out = |it: &str| is_sanitizer(it) && !it.contains("asan_static");
    arguments.retain(|it| it != "--no-undefined" && !is_left_out(&it.to_string_lossy()));
    Err(Command::new("ld").args(arguments).exec()).context("cannot run ld")
}

fn front_end(mut arguments: Vec<OsString>) -> Result<Command> {
    // The driver, which started this process, is also the front end.
    let mut command = Command::new(format!("/proc/{}/exe", std::os::unix::process::parent_id()));
    if arguments.extract_if(.., |it| it == UNTUNED).count() > 0 {
        command.env(UNTUNED_VARIABLE, "1");
    }
    let is_for_gpu = arguments.array_windows().any(|[option, value]| {
        option == "-triple" && value.as_encoded_bytes().starts_with(b"nvptx")
    });
    if is_for_gpu && let Some(action) = arguments.iter().position(|it| it == "-S") {
        // From sm_100 on, a GPU needs more. The version that counts is the linker's.
        let is_recent = |it: &OsString| {
            let number = it.to_str().and_then(|it| it.strip_prefix("sm_"));
            number.is_some_and(|it| it.matches(char::is_numeric).count() > 2)
        };
        let ptx = if arguments.iter().any(is_recent) { "+ptx90" } else { PTX_FEATURE };
        let as_bitcode = ["-emit-llvm-bc", "-flto=full", "-target-feature", ptx];
        arguments.splice(action..=action, as_bitcode.map(OsString::from));
        let library = cuda_toolkit::find(&Installation::find()?)?.map(|it| it.libdevice());
        command.envs(library.map(|file| (LIBDEVICE_VARIABLE, file)));
    }
    if arguments.iter().any(|it| it == "-fopenmp") {
        // The program's own choice of version comes later, and wins.
        arguments.insert(1, DEFAULT_VERSION.into());
        if let Some(action) = plugin_action(&arguments) {
            let plugin = Installation::find()?.flang_plugin()?;
            arguments.splice(1..1, ["-load".into(), plugin.into(), "-plugin".into(), action]);
        }
    }
    command.args(arguments);
    Ok(command)
}

/// The action of Ferry's plugin that stands for flang's own, if that makes code of Fortran.
fn plugin_action(arguments: &[OsString]) -> Option<OsString> {
    const ACTIONS: [&str; 5] = ["-S", "-emit-hlfir", "-emit-llvm", "-emit-llvm-bc", "-emit-obj"];
    let is_fortran = |[option, value]: &[OsString; 2]| {
        option == "-x" && value.as_encoded_bytes().starts_with(b"f95")
    };
    let action = ACTIONS.iter().find(|action| arguments.iter().any(|it| it == *action))?;
    arguments.array_windows().any(is_fortran).then(|| format!("ferry{action}").into())
}

/// After an error in a clause, it would leave the clause out.
fn fail_on_errors(mut front_end: Command) -> Result<ExitCode> {
    let child = front_end.stderr(Stdio::piped()).spawn().context("cannot run flang")?;
    let output = child.wait_with_output()?;
    let lines = output.stderr.split_inclusive(|byte| *byte == b'\n');
    let is_known = |line: &&[u8]| String::from_utf8_lossy(line).contains(KNOWN_WARNING);
    let text = Vec::from_iter(lines.filter(|it| !is_known(it))).concat();
    if !(output.status.success() && warnings::were_shown(&text)) {
        std::io::stderr().write_all(&text)?;
    }
    let complaints = String::from_utf8_lossy(&output.stderr);
    if output.status.success() && complaints.lines().any(|line| line.starts_with("error: ")) {
        return Ok(ExitCode::FAILURE);
    }
    let signalled = output.status.signal().map(|signal| 128 + signal);
    Ok(ExitCode::from(output.status.code().or(signalled).unwrap_or(1) as u8))
}

fn keep_bitcode(arguments: &[OsString]) -> Result<()> {
    let [_, object, bitcode] = arguments
        .array_windows()
        .find(|[option, _, _]| option == "--output-file")
        .context("this `ptxas` is only for flang's driver to call")?;
    std::fs::copy(bitcode, object).with_context(|| format!("cannot write {}", object.display()))?;
    Ok(())
}
