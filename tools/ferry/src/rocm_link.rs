//! Stands in for the linker of an AMD GPU's code, to prepare its input.
//!
//! It is the one step that sees the bitcode of every language, whichever build system runs it.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use crate::compile::AMDGCN;
use crate::{flang_debug_info, flang_math, rocm, rocm_locks};

/// The `-B` folder, under the installation's `lib`.
pub const FOLDER: &str = "ferry/amdgcn-link";

const LINKER: &str = "ld.lld";

/// Does the linker's work, if `name` is its name.
pub fn stand_in_for(name: &OsStr) -> Option<Result<ExitCode>> {
    (name == LINKER).then(|| link(std::env::args_os().skip(1).collect()))
}

/// One of the programs beside the clang that started this process.
fn llvm_tool(name: &str) -> Result<PathBuf> {
    let clang = fs::read_link(format!("/proc/{}/exe", std::os::unix::process::parent_id()));
    Ok(clang.context("this `ld.lld` is only for clang to call")?.with_file_name(name))
}

fn opt(options: &[&str], input: &[u8]) -> Result<Vec<u8>> {
    let (tool, file) = (llvm_tool("opt")?, bitcode_file(input)?);
    let mut command = Command::new(&tool);
    command.args(options).args(["-o", "-"]).arg(file.path()).stderr(Stdio::inherit());
    let output = command.output().with_context(|| format!("cannot run {}", tool.display()))?;
    ensure!(output.status.success(), "{} failed", tool.display());
    Ok(output.stdout)
}

fn opt_as_text(passes: &str, input: &[u8]) -> Result<String> {
    let text = opt(&["-S", "-disable-verify", &format!("-passes={passes}")], input)?;
    String::from_utf8(text).context("opt's output is not text")
}

/// Bitcode has the names of its symbols as plain bytes.
fn mentions(bitcode: &[u8], name: &str) -> bool {
    memchr::memmem::find(bitcode, name.as_bytes()).is_some()
}

/// Gives the bitcode to link in its place, if it needs any change.
fn prepare(bitcode: &[u8]) -> Result<Option<Vec<u8>>> {
    let locks = rocm_locks::Locks::of(|name| mentions(bitcode, name));
    let is_fortran = ["_QQ", "_QM", "_QF", "_QP"].iter().any(|name| mentions(bitcode, name));
    if locks.is_none() && !is_fortran {
        return Ok(None);
    }
    let mut code = opt_as_text("no-op-module", bitcode)?;
    if code.contains("flang version") {
        code = flang_math::call_ocml(&flang_debug_info::drop_stray_lines(&code));
    }
    if let Some(locks) = locks {
        code =
            locks.give_lanes_turns(&code, |passes, code| opt_as_text(passes, code.as_bytes()))?;
    }
    opt(&[], code.as_bytes()).map(Some)
}

/// Only functions say which processor bitcode is for, and an image may have none of its own.
fn name_the_processor(arguments: &[OsString]) -> Result<Vec<u8>> {
    let name = arguments.iter().find_map(|it| it.to_str()?.strip_prefix("-plugin-opt=mcpu="));
    let name = name.context("clang named no processor")?;
    let function = "define weak protected void @__ferry_processor() { ret void }";
    opt(&[&format!("-mtriple={AMDGCN}"), &format!("-mcpu={name}")], function.as_bytes())
}

fn bitcode_file(bitcode: &[u8]) -> Result<NamedTempFile> {
    let mut file = tempfile::Builder::new().suffix(".bc").tempfile()?;
    file.write_all(bitcode)?;
    Ok(file)
}

fn link(mut arguments: Vec<OsString>) -> Result<ExitCode> {
    let output = arguments.iter().position(|it| it == "-o").map(|index| index + 1);
    let (mut prepared, mut needs_math) = (Vec::new(), false);
    for (_, argument) in arguments.iter_mut().enumerate().filter(|it| Some(it.0) != output) {
        let Some(mut bitcode) = fs::read(&*argument).ok().filter(|it| it.starts_with(b"BC")) else {
            continue;
        };
        let failure = || format!("cannot prepare {}", Path::new(argument).display());
        if let Some(changed) = prepare(&bitcode).with_context(failure)? {
            let file = bitcode_file(&changed)?;
            (*argument, bitcode) = (file.path().into(), changed);
            prepared.push(file);
        }
        needs_math |= mentions(&bitcode, "__ocml_");
    }
    if needs_math {
        arguments.push(rocm::math_library()?.into());
    }
    if arguments.iter().any(|it| it.as_encoded_bytes().ends_with(b"emit-llvm")) {
        // Team-shared variables stay apart until the code is compiled, so each keeps its bounds.
        arguments.push("--plugin-opt=-amdgpu-enable-lower-module-lds=false".into());
        prepared.push(bitcode_file(&name_the_processor(&arguments)?)?);
        arguments.extend(prepared.last().map(|file| file.path().into()));
    }
    let linker = llvm_tool(LINKER)?;
    let status = Command::new(&linker).args(arguments).status();
    let status = status.with_context(|| format!("cannot run {}", linker.display()))?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
