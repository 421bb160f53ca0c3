//! Installs what a task needs and the machine lacks.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use xshell::{Shell, cmd};

use crate::layout::{self, llvm_tool};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    Building,
    Packaging,
    Testing,
}

/// Debian's packages, each with a file that shows it is there: absolute, or among LLVM's programs.
const FOR_BUILDING: &[(&str, &str)] = &[
    ("clang-22", "clang"),
    ("clang-tools-22", "clang-linker-wrapper"),
    ("libclang-22-dev", "../include/clang/AST/ASTConsumer.h"),
    ("libomp-22-dev", "../lib/libomp.so"),
    ("lld-22", "ld.lld"),
    ("llvm-22", "opt"),
    ("llvm-22-dev", "../include/llvm/Plugins/PassPlugin.h"),
];
const FOR_FORTRAN: &[(&str, &str)] =
    &[("flang-22", "flang"), ("libmlir-22-dev", "../include/mlir/IR/Operation.h")];
const FOR_TESTING: &[(&str, &str)] = &[
    ("autoconf", "/usr/bin/autoconf"),
    ("ccache", "/usr/bin/ccache"),
    ("clang-format-22", "clang-format"),
    ("clang-tidy-22", "clang-tidy"),
    ("cmake", "/usr/bin/cmake"),
    ("g++", "/usr/bin/g++"),
    ("gdb", "/usr/bin/gdb"),
    ("libc6-dev-arm64-cross", "/usr/aarch64-linux-gnu/include/stdio.h"),
    ("libclang-rt-22-dev", "../lib/clang/22/lib/linux/libclang_rt.tsan-x86_64.a"),
    ("libmpich-dev", "/usr/include/x86_64-linux-gnu/mpich/mpi.h"),
    ("libopenmpi-dev", "/usr/lib/x86_64-linux-gnu/openmpi/include/mpi.h"),
    ("llvm-22-tools", "FileCheck"),
    ("meson", "/usr/bin/meson"),
    ("mpich", "/usr/bin/mpiexec.mpich"),
    ("openmpi-bin", "/usr/bin/mpiexec.openmpi"),
    ("pkgconf", "/usr/bin/pkg-config"),
    ("python3-flake8", "/usr/lib/python3/dist-packages/flake8"),
    ("python3-mypy", "/usr/lib/python3/dist-packages/mypy"),
    ("python3-pip", "/usr/lib/python3/dist-packages/pip"),
    ("rocm-device-libs", "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode/ocml.bc"),
    ("shellcheck", "/usr/bin/shellcheck"),
    ("valgrind", "/usr/bin/valgrind"),
    ("xz-utils", "/usr/bin/xz"),
];

pub fn ensure(shell: &Shell, needs: Needs) -> Result<()> {
    let for_testing = FOR_TESTING.iter().filter(|_| needs == Needs::Testing);
    // Debian's packages would not serve another LLVM's flang.
    let has_flang = llvm_tool("flang").exists() && std::env::var_os("FERRY_LLVM_BIN").is_none();
    let for_fortran = FOR_FORTRAN.iter().filter(|_| has_flang || needs != Needs::Building);
    let wanted = FOR_BUILDING.iter().chain(for_fortran).chain(for_testing);
    let missing = wanted.filter(|it| !llvm_tool(it.1).exists());
    install_packages(shell, &missing.map(|it| it.0).collect::<Vec<_>>())?;
    rust_source(shell)?;

    if needs != Needs::Building {
        crate::old_system::download(shell)?;
    }
    let has_gpu = Path::new("/dev/nvidiactl").exists();
    if needs == Needs::Testing || has_gpu {
        cuda_tools(shell)?;
    }
    if needs == Needs::Testing {
        rust_linters(shell)?;
        peers(shell)?;
        crate::hip::ensure(shell)?;
    }
    Ok(())
}

fn install_packages(shell: &Shell, packages: &[&str]) -> Result<()> {
    if packages.is_empty() {
        return Ok(());
    }
    let install = format!("apt-get install -y --no-install-recommends {}", packages.join(" "));
    let succeeds = |command: xshell::Cmd<'_>| command.quiet().ignore_stderr().run().is_ok();
    let sudo = if cmd!(shell, "id -u").read()? == "0" {
        &[][..]
    } else if succeeds(cmd!(shell, "sudo -n true")) {
        &["sudo", "-n"]
    } else {
        bail!(
            "some packages are missing. Install them with:\n\n  sudo sh -c 'apt-get update && {install}'\n"
        );
    };
    let script = format!("apt-get update -qq && DEBIAN_FRONTEND=noninteractive {install} -qq");
    cmd!(shell, "env {sudo...} sh -c {script}").run().context(
        "cannot install Debian's packages. On another system, install LLVM 22 with clang, lld, \
         libomp and the headers of LLVM and clang, and set FERRY_LLVM_BIN to the folder of its programs",
    )
}

fn rust_linters(shell: &Shell) -> Result<()> {
    let has = |tool: &str| cmd!(shell, "cargo {tool} --version").ignore_stderr().read().is_ok();
    if !has("fmt") || !has("clippy") {
        cmd!(shell, "rustup component add rustfmt clippy").run()?;
    }
    Ok(())
}

pub fn conda() -> Option<&'static str> {
    ["micromamba", "mamba", "conda"].into_iter().find(|it| which::which(it).is_ok())
}

/// Unpacks conda-forge's packages, without what they depend on.
pub fn from_conda_forge(shell: &Shell, folder: &Path, packages: &[String]) -> Option<Result<()>> {
    let conda = conda()?;
    let options = "--quiet --yes --no-deps --override-channels --channel conda-forge".split(' ');
    let created = cmd!(shell, "{conda} create {options...} --prefix {folder} {packages...}").run();
    Some(created.map_err(Into::into))
}

/// The device runtime is built with its own copy of `core`.
fn rust_source(shell: &Shell) -> Result<()> {
    const LIBRARY: &str = "lib/rustlib/src/rust/library";
    let in_toolchain = Path::new(&cmd!(shell, "rustc --print sysroot").read()?).join(LIBRARY);
    let folder = layout::downloads().join("rust-src");
    if in_toolchain.exists() {
        return Ok(());
    }
    if !folder.join(LIBRARY).exists() {
        if cmd!(shell, "rustup component add rust-src").run().is_ok() {
            return Ok(());
        }
        let package = format!("rust-src={}.0", env!("CARGO_PKG_RUST_VERSION"));
        from_conda_forge(shell, &folder, &[package]).context(
            "Rust's source is missing. Install it with:\n\n  rustup component add rust-src\n",
        )??;
    }
    // SAFETY: this program has one thread.
    unsafe { std::env::set_var("__CARGO_TESTS_ONLY_SRC_ROOT", folder.join(LIBRARY)) };
    Ok(())
}

/// Gives the toolkit's root, and its folder of headers under that.
fn download_cuda(shell: &Shell, folder: &Path) -> Result<(PathBuf, &'static str)> {
    // CUDA 12's code runs on older drivers, and its last release knows the newest GPUs.
    let packages = ["cuda-nvcc-tools", "cuda-nvvm-tools", "cuda-cudart-dev_linux-64"];
    let packages = packages.map(|name| format!("{name}=12.9"));
    if let Some(created) = from_conda_forge(shell, folder, &packages) {
        return created.map(|()| (folder.into(), "targets/x86_64-linux/include"));
    }
    if !Path::new("/usr/lib/python3/dist-packages/pip").exists() {
        install_packages(shell, &["python3-pip"])?;
    }
    // NVIDIA's wheels have the linker only from CUDA 13 on.
    let wheels = ["nvidia-cuda-nvcc", "nvidia-nvvm", "nvidia-cuda-runtime"];
    let wheels = wheels.map(|name| format!("{name}==13.0.*"));
    cmd!(shell, "/usr/bin/python3 -m pip install --quiet --no-deps --target {folder} {wheels...}")
        .run()?;
    Ok((folder.join("nvidia/cu13"), "include"))
}

/// The least of a CUDA toolkit that clang accepts. `ferry cc` prefers a machine's own.
fn cuda_tools(shell: &Shell) -> Result<()> {
    let (toolkit, unpacked) =
        (layout::downloads().join("cuda"), layout::downloads().join("unpacked"));
    if toolkit.exists() {
        return Ok(());
    }
    shell.remove_path(&unpacked)?;
    let (root, include) = download_cuda(shell, &unpacked)?;
    let kept = unpacked.join("kept");
    for file in ["bin/ptxas", "bin/nvlink", "bin/fatbinary", "nvvm/libdevice/libdevice.10.bc"] {
        shell.create_dir(kept.join(file).parent().context("each file has a folder")?)?;
        shell.copy_file(root.join(file), kept.join(file))?;
    }
    shell.copy_file(root.join(include).join("cuda.h"), shell.create_dir(kept.join("include"))?)?;
    shell.create_dir(kept.join("lib64"))?;
    std::fs::rename(kept, toolkit)?;
    Ok(shell.remove_path(unpacked)?)
}

/// LLVM's own runtimes and its oldest compiler that Ferry serves, unpacked and not installed. The
/// tests that need them are skipped without.
fn peers(shell: &Shell) -> Result<()> {
    for version in ["19", "22"] {
        let folder = layout::downloads().join(format!("llvm-{version}"));
        if !folder.join("unpacked").exists()
            && cmd!(shell, "bench/llvm-peer {version} {folder}").run().is_err()
        {
            eprintln!("LLVM {version} could not be unpacked; `apt-get update` may help");
        }
    }
    if cmd!(shell, "/usr/bin/python3 -B bench/gpu_peer.py").quiet().run().is_err() {
        eprintln!("LLVM 22's runtimes for NVIDIA's GPUs could not be downloaded");
    }
    Ok(())
}
