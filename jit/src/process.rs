//! Runs a program from inside the user's, whatever that does with its signals.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Output};

use rustix::fs::{MemfdFlags, memfd_create};

/// A program that ignores SIGCHLD, or reaps every child, leaves us no status. So a shell prints it.
const REPORT_STATUS: &str = r#""$@"; printf '\n%s' "$?" >&2"#;

pub fn run(
    program: &Path,
    arguments: impl IntoIterator<Item: AsRef<OsStr>>,
    input: &[u8],
) -> io::Result<Output> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", REPORT_STATUS, "sh"]).arg(program).args(arguments);
    log::debug!("running {:?}", Vec::from_iter(command.get_args().skip(3)));
    // Files and not pipes, since writing to the pipe of a tool that has died raises SIGPIPE.
    let (output, errors) = (file_in_memory("output", &[])?, file_in_memory("errors", &[])?);
    command.stdin(file_in_memory("input", input)?);
    command.stdout(output.try_clone()?).stderr(errors.try_clone()?);
    command.env_remove("LD_PRELOAD").env("LLVM_DISABLE_SYMBOLIZATION", "1");
    // Also when this fails, the shell has ended.
    let _ = command.spawn()?.wait();

    let errors = contents(errors)?;
    let errors = String::from_utf8_lossy(&errors);
    let (complaint, code) = errors.rsplit_once('\n').unwrap_or_default();
    let status = match code.parse::<i32>().map_err(|_| io::Error::other("it was killed"))? {
        126 | 127 => return Err(io::Error::other(complaint.trim())),
        code @ 129.. => ExitStatus::from_raw(code - 128),
        code => ExitStatus::from_raw(code << 8),
    };
    Ok(Output { status, stdout: contents(output)?, stderr: complaint.into() })
}

/// A file that needs no writable folder, positioned at its start.
pub fn file_in_memory(name: &str, contents: &[u8]) -> io::Result<File> {
    let mut file = File::from(memfd_create(name, MemfdFlags::CLOEXEC)?);
    file.write_all(contents)?;
    file.rewind()?;
    Ok(file)
}

fn contents(mut file: File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
