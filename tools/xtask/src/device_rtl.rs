//! Builds `device-rtl` into the bitcode that clang and flang link into a GPU image.
//!
//! rustc's IR is taken unoptimised, given what Rust cannot say by the compiler stage's
//! `runtime` passes, and only then optimised, by LLVM's own `opt`.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use crate::compiler;
use crate::layout::{self, is_newer, llvm_tool};

pub const NVPTX: &str = "nvptx64-nvidia-cuda";
pub const AMDGCN: &str = "amdgcn-amd-amdhsa";

/// What the linker takes, with LTO and without.
const ARCHIVE: &str = "libompdevice.a";

/// `ferry cc` links this for `-fopenmp-target-debug`, where the compiler does not define it.
const ASK_FOR_ASSERTIONS: &str = "@__omp_rtl_debug_kind = hidden addrspace(1) constant i32 1";

struct Target {
    triple: &'static str,
    /// What rustc compiles for. The shipped code names no processor, and serves them all.
    processor: &'static str,
    /// LLVM assembly to join to rustc's, under `device-rtl`.
    addition: Option<&'static str>,
    optimisation: &'static str,
    /// What clang takes into each object when there is no LTO.
    per_object_bitcode: Option<&'static str>,
}

const TARGETS: [Target; 2] = [
    Target {
        triple: NVPTX,
        processor: "sm_30",
        addition: None,
        optimisation: "default<O2>",
        per_object_bitcode: Some("libomptarget-nvptx.bc"),
    },
    Target {
        triple: AMDGCN,
        processor: "gfx900",
        addition: Some("src/arch/amdgcn/unsayable.ll"),
        // The whole pipeline would settle which of a kernel's hidden inputs each function gets.
        optimisation: "lto-pre-link<O2>",
        per_object_bitcode: None,
    },
];

/// Writes the runtime under `lib_dir`, in a folder named for each target.
pub fn build(lib_dir: &Path) -> Result<()> {
    TARGETS.iter().try_for_each(|target| build_variant(target, lib_dir, "shipped", &[]))
}

/// The same without the runtime's assertions, for the test that they change nothing.
pub fn build_without_assertions(lib_dir: &Path) -> Result<()> {
    let features = ["--no-default-features"];
    TARGETS.iter().try_for_each(|target| build_variant(target, lib_dir, "unchecked", &features))
}

pub fn lint() -> Result<()> {
    let shell = cargo_shell(&TARGETS[0])?;
    cmd!(shell, "cargo fmt --check").quiet().run()?;
    for target in &TARGETS {
        let (shell, triple) = (cargo_shell(target)?, target.triple);
        cmd!(shell, "cargo clippy --quiet --release -Zbuild-std=core --target {triple}")
            .args(["--", "-D", "warnings"])
            .quiet()
            .run()?;
    }
    Ok(())
}

fn target_dir() -> PathBuf {
    layout::root().join("device-rtl/target")
}

fn cargo_shell(target: &Target) -> Result<Shell> {
    let shell = Shell::new()?;
    shell.change_dir(layout::root().join("device-rtl"));
    shell.set_var("CARGO_TARGET_DIR", target_dir());
    shell.set_var("RUSTC_BOOTSTRAP", "1");
    // A panic is a trap. MIR's jump threading could duplicate a barrier, as LLVM's could.
    let processor = format!("-Ctarget-cpu={}", target.processor);
    let mut flags =
        vec!["-Zunstable-options", "-Cpanic=immediate-abort", "-Zmir-enable-passes=-JumpThreading"];
    // rustc has a default for NVIDIA's alone.
    flags.extend((target.triple == AMDGCN).then_some(&*processor));
    shell.set_var("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    Ok(shell)
}

fn build_variant(target: &Target, lib_dir: &Path, variant: &str, features: &[&str]) -> Result<()> {
    let (shell, triple) = (cargo_shell(target)?, target.triple);
    let work = shell.create_dir(target_dir().join(triple).join(variant))?;
    let from_rustc = work.join("rustc.bc");
    let mut emit = OsString::from("--emit=llvm-bc=");
    emit.push(&from_rustc);
    cmd!(shell, "cargo rustc --quiet --locked --release -Zbuild-std=core --target {triple}")
        .args(features)
        .args(["--", "-Cno-prepopulate-passes"])
        .arg(emit)
        .quiet()
        .run()
        .context("cannot compile the device runtime (it needs `rustup component add rust-src`)")?;

    fs::create_dir_all(lib_dir.join(triple))?;
    let folder = fs::canonicalize(lib_dir.join(triple))?;
    let archive = folder.join(ARCHIVE);
    let addition = target.addition.map(|file| shell.current_dir().join(file));
    let stage = compiler::file(&layout::stage().join("lib"));
    let inputs = Vec::from_iter([from_rustc].into_iter().chain(addition));
    if is_newer(&archive, inputs.iter().chain([&stage, &std::env::current_exe()?])) {
        return Ok(());
    }

    shell.change_dir(&work);
    let [opt, link, ar] = ["opt", "llvm-link", "llvm-ar"].map(llvm_tool);
    cmd!(shell, "{link} --suppress-warnings {inputs...} -o joined.bc").quiet().run()?;
    let run = |passes: &str, from: &str, to: &Path| {
        cmd!(shell, "{opt} -load-pass-plugin={stage} -passes={passes} {from} -o {to}").quiet().run()
    };
    run("ferry-runtime-prepare", "joined.bc", "prepared.bc".as_ref())?;
    // Without the stage, whose other passes are for programs. Loops are left for the optimiser
    // that sees their trip counts.
    let optimisation = target.optimisation;
    cmd!(shell, "{opt} -passes={optimisation} -disable-loop-unrolling prepared.bc -o optimised.bc")
        .quiet()
        .run()?;
    run("ferry-runtime-export", "optimised.bc", "ferry.bc".as_ref())?;
    if let Some(name) = target.per_object_bitcode {
        run("ferry-runtime-per-object", "ferry.bc", &folder.join(name))?;
    }
    if triple == AMDGCN {
        let (module, file) = (ASK_FOR_ASSERTIONS, folder.join("assertions.bc"));
        cmd!(shell, "{opt} -mtriple={triple} -o {file}").stdin(module).quiet().run()?;
    }
    // It comes last, since its time says that all are up to date.
    cmd!(shell, "{ar} rcsD {archive} ferry.bc").quiet().run()?;
    Ok(())
}
