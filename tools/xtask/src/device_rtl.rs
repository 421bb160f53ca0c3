//! Builds `device-rtl` into the bitcode that clang and flang link into a GPU image.
//!
//! rustc's IR is taken unoptimised, given what Rust cannot say (see [`ir`]), and only then
//! optimised, by LLVM's own `opt`.

mod ir;

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::layout::{self, llvm_tool};

const TARGET: &str = "nvptx64-nvidia-cuda";
/// What the linker takes, with LTO and without.
const ARCHIVE: &str = "libompdevice.a";
/// What clang takes into each object when there is no LTO.
const PER_OBJECT_BITCODE: &str = "libomptarget-nvptx.bc";

/// Writes the runtime under `lib_dir`, in a folder named for its target.
pub fn build(lib_dir: &Path) -> Result<()> {
    build_variant(lib_dir, "shipped", &[])
}

/// The same without the runtime's assertions, for the test that they change nothing.
pub fn build_without_assertions(lib_dir: &Path) -> Result<()> {
    build_variant(lib_dir, "unchecked", &["--no-default-features"])
}

pub fn lint() -> Result<()> {
    let shell = cargo_shell()?;
    cmd!(shell, "cargo fmt --check").quiet().run()?;
    cmd!(shell, "cargo clippy --quiet --release -Zbuild-std=core --target {TARGET} -- -D warnings")
        .quiet()
        .run()?;
    Ok(())
}

fn target_dir() -> PathBuf {
    layout::root().join("device-rtl/target")
}

fn cargo_shell() -> Result<Shell> {
    let shell = Shell::new()?;
    shell.change_dir(layout::root().join("device-rtl"));
    shell.set_var("CARGO_TARGET_DIR", target_dir());
    shell.set_var("RUSTC_BOOTSTRAP", "1");
    // A panic is a trap. MIR's jump threading could duplicate a barrier, as LLVM's could.
    let flags =
        ["-Zunstable-options", "-Cpanic=immediate-abort", "-Zmir-enable-passes=-JumpThreading"];
    shell.set_var("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    Ok(shell)
}

fn build_variant(lib_dir: &Path, variant: &str, features: &[&str]) -> Result<()> {
    let shell = cargo_shell()?;
    let work = shell.create_dir(target_dir().join(TARGET).join(variant))?;
    let from_rustc = work.join("rustc.ll");
    let mut emit = OsString::from("--emit=llvm-ir=");
    emit.push(&from_rustc);
    cmd!(shell, "cargo rustc --quiet --locked --release -Zbuild-std=core --target {TARGET}")
        .args(features)
        .args(["--", "-Cno-prepopulate-passes"])
        .arg(emit)
        .quiet()
        .run()
        .context("cannot compile the device runtime (it needs `rustup component add rust-src`)")?;

    fs::create_dir_all(lib_dir.join(TARGET))?;
    let folder = fs::canonicalize(lib_dir.join(TARGET))?;
    let (archive, per_object) = (folder.join(ARCHIVE), folder.join(PER_OBJECT_BITCODE));
    let changed = modified(&from_rustc).max(modified(&std::env::current_exe()?));
    if modified(&archive).min(modified(&per_object)) > changed {
        return Ok(());
    }

    shell.change_dir(&work);
    let [opt, assemble, ar] = ["opt", "llvm-as", "llvm-ar"].map(llvm_tool);
    shell.write_file("prepared.ll", ir::prepare(&shell.read_file(&from_rustc)?))?;
    // Loops are left for the optimiser that sees their trip counts.
    let optimised = cmd!(shell, "{opt} -O2 -disable-loop-unrolling -S prepared.ll").read()?;
    let undefined = ir::undefined_functions(&optimised);
    ensure!(undefined == ["vprintf"], "the device runtime calls what no GPU has: {undefined:?}");

    let linkable = ir::make_linkable(&optimised);
    shell.write_file("ferry.ll", &linkable)?;
    let for_objects = ir::keep_shared_between_objects(&ir::drop_possible_bodies(&linkable));
    shell.write_file("per_object.ll", for_objects)?;
    cmd!(shell, "{assemble} ferry.ll -o ferry.bc").quiet().run()?;
    cmd!(shell, "{assemble} per_object.ll -o {per_object}").quiet().run()?;
    cmd!(shell, "{ar} rcsD {archive} ferry.bc").quiet().run()?;
    Ok(())
}

fn modified(file: &Path) -> Option<std::time::SystemTime> {
    fs::metadata(file).and_then(|metadata| metadata.modified()).ok()
}
