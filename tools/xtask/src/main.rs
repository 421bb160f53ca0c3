//! The build tasks behind the Makefile.

mod check;
mod compiler;
mod device_rtl;
mod dist;
mod hip;
mod layout;
mod libomp;
mod old_system;
mod resources;
mod sanitizer;
mod setup;
mod stage;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use xshell::{Shell, cmd};

use crate::setup::Needs;

#[derive(Parser)]
enum Task {
    /// Builds the tree in build/stage
    Build,
    /// Builds, and copies the tree
    Install { prefix: PathBuf },
    /// Builds a tarball and a Debian package in build/dist
    Dist,
    /// Builds, then compiles and runs an example
    Demo,
    /// Runs the formatters, linters and type checker
    Lint,
    /// Runs constructs on several threads in every order that loom can find
    Loom,
    /// Lints, and runs every test that this machine can
    Test,
    /// Builds, and runs the tests of size and length in their full forms
    TestLong,
    /// Builds, and runs lit tests; takes the arguments of test/run.py
    Lit {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Builds, and runs the benchmark; takes the arguments of bench/compare.py
    Bench {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Compiles the GPU tests into an archive for a machine with no compiler
    PackTests { architecture: String },
}

fn main() -> ExitCode {
    let outcome = run(Task::parse()).inspect_err(|error| eprintln!("error: {error:#}"));
    if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run(task: Task) -> Result<()> {
    let shell = Shell::new()?;
    let needs = match task {
        Task::Build | Task::Install { .. } | Task::Demo => Needs::Building,
        Task::Dist => Needs::Packaging,
        _ => Needs::Testing,
    };
    shell.change_dir(layout::root());
    setup::ensure(&shell, needs)?;
    if !matches!(task, Task::Lint | Task::Loom) {
        stage::build(&shell)?;
        setup::add_cuda_tools(&shell, needs)?;
    }
    match task {
        Task::Build => Ok(()),
        Task::Install { prefix } => stage::install(&shell, &std::path::absolute(prefix)?),
        Task::Dist => dist::build(&shell),
        Task::Demo => demo(&shell),
        Task::Lint => check::lint(&shell),
        Task::Loom => check::loom(&shell),
        Task::Test => check::all(&shell),
        Task::TestLong => check::long(&shell),
        Task::Lit { arguments } => check::lit(&shell, &arguments),
        Task::Bench { arguments } => Ok(cmd!(shell, "bench/compare.py {arguments...}").run()?),
        Task::PackTests { architecture } => check::lit(&shell, &["--pack".into(), architecture]),
    }
}

fn demo(shell: &Shell) -> Result<()> {
    let (ferry, program) = (layout::stage().join("bin/ferry"), layout::build().join("heat"));
    cmd!(shell, "{ferry} cc -O2 examples/heat.c -lm -o {program}").run()?;
    Ok(cmd!(shell, "{program}").run()?)
}
