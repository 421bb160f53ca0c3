//! Installs what a task needs and the machine lacks.

use std::path::Path;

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
    ("iproute2", "/bin/ip"),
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
    crate::libomp::download(shell)?;

    if needs != Needs::Building {
        crate::old_system::download(shell)?;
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

/// The stage has been built. `ferry cc` prefers a machine's own toolkit.
pub fn add_cuda_tools(shell: &Shell, needs: Needs) -> Result<()> {
    let (toolkit, stage) = (layout::downloads().join("cuda"), layout::stage());
    if !toolkit.exists() && (needs == Needs::Testing || Path::new("/dev/nvidiactl").exists()) {
        if conda().is_none()
            && cmd!(shell, "python3 -m pip --version").ignore_stderr().read().is_err()
        {
            install_packages(shell, &["python3-pip"])?;
        }
        cmd!(shell, "{stage}/bin/ferry fetch-cuda --into {toolkit}").run()?;
    }
    if toolkit.exists() {
        layout::symlink(&toolkit, &shell.create_dir(stage.join("libexec/ferry"))?.join("cuda"))?;
    }
    Ok(())
}

/// LLVM's own runtimes, its oldest and newest compilers that Ferry serves, PyOMP and Slurm, unpacked and
/// not installed. The tests that need them are skipped without.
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
    for (name, outcome) in
        [("clang 23", clang_23(shell)), ("PyOMP", pyomp(shell)), ("Slurm", slurm(shell))]
    {
        outcome.unwrap_or_else(|cause| eprintln!("{name} could not be downloaded: {cause:#}"));
    }
    Ok(())
}

/// Installing it would start its services.
fn slurm(shell: &Shell) -> Result<()> {
    layout::download_once(shell, "slurm", |folder| {
        let _inside = shell.push_dir(shell.create_dir(folder)?);
        let packages = "slurm-client slurm-wlm-basic-plugins slurmctld slurmd".split(' ');
        cmd!(shell, "apt-get download -qq -o APT::Sandbox::User=root {packages...}").run()?;
        for package in shell.read_dir(".")? {
            cmd!(shell, "dpkg -x {package} .").quiet().run()?;
        }
        Ok(())
    })
}

fn clang_23(shell: &Shell) -> Result<()> {
    let packages = "clang-23 libclang-cpp23.1 libllvm23 llvm-openmp=23 \
                    icu libgcc libiconv liblzma libstdcxx libxml2-16 libzlib zstd";
    layout::download_once(shell, "llvm-23", |folder| {
        let packages = Vec::from_iter(packages.split(' ').map(String::from));
        from_conda_forge(shell, folder, &packages).context("it takes micromamba, mamba or conda")?
    })
}

fn pyomp(shell: &Shell) -> Result<()> {
    layout::download_once(shell, "pyomp", |folder| {
        let options =
            "--quiet --no-compile --disable-pip-version-check --root-user-action=ignore".split(' ');
        Ok(cmd!(
            shell,
            "/usr/bin/python3 -m pip install {options...} --target {folder} pyomp==0.6.0"
        )
        .run()?)
    })
}
