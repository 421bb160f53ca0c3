//! Builds the runtime for ThreadSanitizer, whose own runtime comes with the test program.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{layout, stage};

const TARGET: &str = "x86_64-unknown-linux-gnu";

pub fn build(shell: &Shell) -> Result<()> {
    // The standard library is rebuilt too, or its locks would order nothing.
    let options = "--quiet --locked -p ferry-abi -Zbuild-std".split(' ');
    let built = layout::root().join("target/tsan");
    cmd!(shell, "cargo build {options...} --target {TARGET} --target-dir {built}")
        .env("RUSTC_BOOTSTRAP", "1")
        .env("RUSTFLAGS", "-Zsanitizer=thread -Zexternal-clangrt")
        .env("CARGO_PROFILE_DEV_DEBUG", "false")
        .run()?;
    let archive = built.join(TARGET).join("debug/libferry_abi.a");
    let folder = shell.create_dir(layout::build().join("tsan"))?;
    // The simulator finds the compiler stage beside the library.
    layout::symlink(&layout::stage().join("lib/ferry"), &folder.join("ferry"))?;
    stage::link_library(shell, &archive, &folder.join(stage::SONAME), &[])
}
