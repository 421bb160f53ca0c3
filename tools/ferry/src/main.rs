//! The `ferry` command.

mod ccache;
mod compile;
mod compiler_stage;
mod cuda_toolkit;
mod devices;
mod doctor;
mod examined;
mod fetch_cuda;
mod flags;
mod gfortran;
mod inspect;
mod installation;
mod instrumentation;
mod libomp;
mod output;
mod project_flags;
mod replay;
mod rocm;
mod run;
mod shared_libraries;
mod stand_ins;
mod targets;
mod warnings;
mod whole_program;

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::flags::Language;

const EXIT_STATUS: &str = "\
Exit status:
  0    success
  1    failure, with the reason on standard error, or `doctor` found a problem
  2    the command line is wrong
  126  the program to run cannot be started
  127  the program to run does not exist
Once a compiler or a program has started, the status is its own.";

/// Builds and runs OpenMP offload programs on Ferry.
#[derive(Parser)]
#[command(name = "ferry", version, after_help = EXIT_STATUS)]
struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Runs clang with the offload flags filled in
    Cc(compile::Arguments),
    /// Runs clang++ with the offload flags filled in
    #[command(name = "c++")]
    Cxx(compile::Arguments),
    /// Runs flang with the offload flags filled in
    Fc(compile::Arguments),
    /// Prints those flags, for another build system
    Flags(compile::FlagsArguments),
    /// Runs a program on Ferry, also one that was built for LLVM's runtime
    Run(run::Arguments),
    /// Runs a region that `ferry run --record` saved, and compares its result
    Replay(replay::Arguments),
    /// Lists this machine's devices, and says why a kind is missing
    Devices(devices::Arguments),
    /// Lists the images, kernels and globals that a program or library carries
    Inspect(inspect::Arguments),
    /// Checks the compilers, drivers and devices, and a program against them. Fails on a problem
    Doctor(doctor::Arguments),
    /// Downloads CUDA's assembler, linker and math library, for a machine with no toolkit
    FetchCuda(fetch_cuda::Arguments),
    /// Prints the script that completes this command in a shell
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let called_as = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let name = called_as.file_name().unwrap_or_default();
    let as_compiler = || compile::command_as(name).map(|command| command.map(become_command));
    let outcome = stand_ins::act_as(name).or_else(as_compiler).unwrap_or_else(act);
    outcome.unwrap_or_else(|error| {
        eprintln!("ferry: {error:#}");
        ExitCode::FAILURE
    })
}

fn act() -> Result<ExitCode> {
    match Arguments::parse().action {
        Action::Cc(arguments) => compile::command(Language::C, arguments).map(become_command),
        Action::Cxx(arguments) => compile::command(Language::Cxx, arguments).map(become_command),
        Action::Fc(arguments) => compile::command(Language::Fortran, arguments).map(become_command),
        Action::Flags(arguments) => compile::print_flags(arguments).map(|()| ExitCode::SUCCESS),
        Action::Run(arguments) => run::command(arguments).map(become_command),
        Action::Replay(arguments) => replay::run(arguments),
        Action::Devices(arguments) => devices::print(arguments).map(|()| ExitCode::SUCCESS),
        Action::Inspect(arguments) => inspect::print(arguments),
        Action::Doctor(arguments) => doctor::print(arguments),
        Action::FetchCuda(arguments) => fetch_cuda::fetch(arguments).map(|()| ExitCode::SUCCESS),
        Action::Completions { shell } => print_completions(shell).map(|()| ExitCode::SUCCESS),
    }
}

fn print_completions(shell: clap_complete::Shell) -> Result<()> {
    // It would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "ferry", &mut script);
    Ok(output::print(&String::from_utf8(script)?)?)
}

/// The program takes this process over, so its status and its signals are the caller's to see.
/// If it cannot, the status is the one that a shell gives.
fn become_command(mut command: Command) -> ExitCode {
    let cause = command.exec();
    eprintln!("ferry: cannot run {}: {cause}", command.get_program().display());
    ExitCode::from(if cause.kind() == std::io::ErrorKind::NotFound { 127 } else { 126 })
}
