//! The linters and the tests.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::device_rtl;
use crate::layout::{self, llvm_tool};

fn sources(shell: &Shell, folders: &[&str], extensions: &[&str]) -> Result<Vec<String>> {
    let files = cmd!(shell, "find {folders...} -type f").read()?;
    let is_wanted = |file: &&str| extensions.iter().any(|extension| file.ends_with(extension));
    Ok(files.lines().filter(is_wanted).map(String::from).collect())
}

pub fn lint(shell: &Shell) -> Result<()> {
    cmd!(shell, "cargo fmt --all --check").run()?;
    cmd!(shell, "cargo clippy --quiet --locked --workspace --all-targets -- -D warnings").run()?;
    device_rtl::lint()?;

    let [format, tidy] = ["clang-format", "clang-tidy"].map(llvm_tool);
    let c_family = [".c", ".cpp", ".cu", ".h"];
    let all = sources(shell, &["bench", "examples", "include", "test"], &c_family)?;
    cmd!(shell, "{format} --dry-run --Werror {all...}").quiet().run()?;
    // The tests are built with the compilers' warnings as errors, but some are wrong on purpose.
    let mut shipped = sources(shell, &["bench", "examples"], &[".c"])?;
    shipped.extend(sources(shell, &["include"], &[".h"])?);
    cmd!(
        shell,
        "{tidy} --quiet {shipped...} -- -xc -Wall -Wextra -Wno-unused-function -fopenmp -Iinclude"
    )
    .quiet()
    .run()?;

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
    lit(shell, &[])
}
