//! The linters and the tests.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::layout::{self, llvm_tool};
use crate::old_system::{self, OldSystem};
use crate::{compiler, device_rtl, dist, sanitizer};

const MPI_HEADERS: &str = "/usr/include/x86_64-linux-gnu/mpich";

fn sources(shell: &Shell, folders: &[&str], extensions: &[&str]) -> Result<Vec<String>> {
    let files = cmd!(shell, "find {folders...} -type f").read()?;
    let is_wanted = |file: &&str| extensions.iter().any(|extension| file.ends_with(extension));
    Ok(files.lines().filter(is_wanted).map(String::from).collect())
}

pub fn lint(shell: &Shell) -> Result<()> {
    cmd!(shell, "cargo fmt --all --check").run()?;
    // Named here too, so that it holds for a crate that forgets to inherit the workspace's lints.
    let denied = "-D warnings -D clippy::undocumented_unsafe_blocks".split(' ');
    cmd!(shell, "cargo clippy --quiet --locked --workspace --all-targets -- {denied...}").run()?;
    device_rtl::lint()?;

    let [format, tidy] = ["clang-format", "clang-tidy"].map(llvm_tool);
    let c_family = [".c", ".cpp", ".cu", ".h"];
    let mut all = sources(shell, &["bench", "examples", "compiler", "include", "test"], &c_family)?;
    // Some of these have no extension.
    all.extend(sources(shell, &["device-rtl/include"], &[""])?);
    cmd!(shell, "{format} --dry-run --Werror {all...}").quiet().run()?;
    // The tests are built with the compilers' warnings as errors, but some are wrong on purpose.
    let mut shipped = sources(shell, &["bench", "examples"], &[".c"])?;
    shipped.extend(sources(shell, &["include"], &[".h"])?);
    cmd!(
        shell,
        "{tidy} --quiet {shipped...} -- -xc -Wall -Wextra -Wno-unused-function -fopenmp -Iinclude"
    )
    .args(["-isystem", MPI_HEADERS])
    .quiet()
    .run()?;

    let mut commands = Vec::new();
    for part in compiler::Part::buildable() {
        let flags = &part.flags(shell)?;
        for source in part.files(shell, "cpp")? {
            commands.push(cmd!(shell, "{tidy} --quiet {source} -- {flags...}").into());
        }
    }
    compiler::run_side_by_side(commands)?;

    let python = &sources(shell, &["bench", "test"], &[".py"])?;
    cmd!(shell, "/usr/bin/python3 -m flake8 {python...}").quiet().run()?;
    cmd!(shell, "/usr/bin/python3 -m mypy {python...}").quiet().run()?;
    let scripts = sources(shell, &["bench", "test", "tools"], &[".sh"])?;
    Ok(cmd!(shell, "shellcheck .ci/run bench/llvm-peer {scripts...}").quiet().run()?)
}

pub fn lit(shell: &Shell, arguments: &[String]) -> Result<()> {
    device_rtl::build_without_assertions(&layout::build().join("unchecked"))?;
    Ok(cmd!(shell, "/usr/bin/python3 -B test/run.py {arguments...}").run()?)
}

pub fn all(shell: &Shell) -> Result<()> {
    lint(shell)?;
    cmd!(shell, "cargo test --quiet --locked --workspace").run()?;
    loom(shell)?;
    compiles_for_aarch64(shell)?;
    miri(shell)?;
    sanitizer::build(shell)?;
    match OldSystem::find() {
        Some(_) => dist::build(shell)?,
        None => println!("skipped make dist: {}", old_system::MISSING),
    }
    lit(shell, &[])
}

pub fn long(shell: &Shell) -> Result<()> {
    shell.set_var("FERRY_LONG_TESTS", "1");
    let results = shell.create_dir(layout::build().join("test"))?;
    // Those of `make test` are for smaller sizes.
    cmd!(shell, "find {results} -name *.figures -delete").quiet().run()?;
    // One at a time, since some take many gigabytes.
    lit(shell, &["--jobs=1", "scale/", "lifetime/open_and_close", "generated/"].map(String::from))?;
    let shown = "-name *.figures -exec tail --verbose {} +".split(' ');
    Ok(cmd!(shell, "find {results} {shown...}").quiet().run()?)
}

/// It takes a build of its own, in which the runtime's locks are loom's.
pub fn loom(shell: &Shell) -> Result<()> {
    let options = "--quiet --locked --package ferry-runtime --target-dir target/loom".split(' ');
    let options = &Vec::from_iter(options);
    let _flags = shell.push_env("RUSTFLAGS", "--cfg loom");
    cmd!(shell, "cargo clippy {options...} --tests -- -D warnings").run()?;
    Ok(cmd!(shell, "cargo test {options...}").run()?)
}

/// The standard library is built from its source, which the device runtime needs anyway.
fn compiles_for_aarch64(shell: &Shell) -> Result<()> {
    const TARGET: &str = "aarch64-unknown-linux-gnu";
    // With `libffi/system` that C library is not built, which would take a cross linker.
    let options = "--quiet --locked --workspace --features libffi/system -Zbuild-std".split(' ');
    cmd!(shell, "cargo check {options...} --target {TARGET} --target-dir target/aarch64")
        .env("RUSTC_BOOTSTRAP", "1")
        .env(format!("CC_{TARGET}"), llvm_tool("clang"))
        .env(format!("AR_{TARGET}"), llvm_tool("llvm-ar"))
        .env(format!("CFLAGS_{TARGET}"), "-nostdlibinc -isystem /usr/aarch64-linux-gnu/include")
        .run()?;
    Ok(())
}

/// Miri interprets Rust alone, so it takes the crates whose tests call no C and start no program.
fn miri(shell: &Shell) -> Result<()> {
    // Naming a toolchain that is not there must not make rustup fetch it.
    let miri = || cmd!(shell, "rustup run nightly cargo miri").env("RUSTUP_AUTO_INSTALL", "0");
    if miri().arg("--version").ignore_stderr().read().is_err() {
        println!("skipped Miri: it needs `rustup toolchain install nightly -c miri,rust-src`");
        return Ok(());
    }
    Ok(miri().args(["test", "--locked", "-p", "ferry-contract", "-p", "ferry-plugin-api"]).run()?)
}
