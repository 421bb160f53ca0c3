//! Gives flang the link-time optimisation of GPU code that it has no option for.
//!
//! For an NVIDIA GPU, flang's driver runs `flang -fc1 -S` and then `ptxas` on each file. It looks
//! for both in a `-B` folder first, where they are this program. They leave bitcode in the object,
//! as clang's `-foffload-lto` does, and LLVM's linker knows what to do with that.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};

use crate::compile::NVPTX;
use crate::cuda_toolkit::{self, Toolkit};
use crate::installation::Installation;
use crate::{become_command, flang_debug_info, flang_math};

/// The `-B` folder, under the installation's `lib`.
pub const FOLDER: &str = "ferry/flang-lto";

/// With no CUDA to ask, the drivers name a PTX version that is too old for any GPU.
pub const PTX_FEATURE: &str = "+ptx80";

/// Does the work of the program called `name`, if it is one of the two.
pub fn stand_in_for(name: &OsStr) -> Option<Result<ExitCode>> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    match name.to_str()? {
        "flang" => Some(Ok(become_command(front_end(arguments)))),
        "ptxas" => Some(keep_bitcode(&arguments).map(|()| ExitCode::SUCCESS)),
        _ => None,
    }
}

/// The driver, which started this process, is also the front end.
fn flang() -> Command {
    Command::new(format!("/proc/{}/exe", std::os::unix::process::parent_id()))
}

fn front_end(mut arguments: Vec<OsString>) -> Command {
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
        let as_ir = ["-emit-llvm", "-flto=full", "-target-feature", ptx];
        arguments.splice(action..=action, as_ir.map(OsString::from));
    }
    let mut command = flang();
    command.args(arguments);
    command
}

fn keep_bitcode(arguments: &[OsString]) -> Result<()> {
    let [_, object, ir] = arguments
        .array_windows()
        .find(|[option, _, _]| option == "--output-file")
        .context("this `ptxas` is only for flang's driver to call")?;
    let code = fs::read_to_string(ir).with_context(|| format!("cannot read {}", ir.display()))?;
    let mut code = flang_debug_info::repair(&code);
    let mut assemble = flang();
    assemble.args(["-fc1", "-triple", NVPTX, "-emit-llvm-bc", "-flto=full", "-o"]).arg(object);
    // With no CUDA the program is for the simulator, which has the host's math.
    if let Some(library) = cuda_toolkit::find(&Installation::find()?)?.and_then(Toolkit::libdevice)
    {
        code = flang_math::call_libdevice(&code);
        assemble.arg("-mlink-builtin-bitcode").arg(library);
    }
    fs::write(ir, code).with_context(|| format!("cannot write {}", ir.display()))?;
    let status = assemble.args(["-x", "ir"]).arg(ir).status().context("cannot run flang")?;
    ensure!(status.success(), "flang could not make bitcode of {}", ir.display());
    Ok(())
}
