//! Builds the tree that is installed.

use std::path::Path;

use anyhow::Result;
use ferry_contract::{FOR_GPU_SYMBOL, FOR_SIMULATOR_SYMBOL, MARK_VERSION, llvm};
use xshell::{Shell, cmd};

use crate::device_rtl::{self, AMDGCN, NVPTX};
use crate::layout::{self, replace, symlink};
use crate::old_system::OldSystem;
use crate::{compiler, libomp, resources};

pub const SONAME: &str = llvm::OWN.library;

pub const COMPILERS: [&str; 3] = ["ferry-cc", "ferry-c++", "ferry-fc"];

pub fn build(shell: &Shell) -> Result<()> {
    let for_tests = "-p ferry-plugin-suite -p ferry-hip-tests -p ferry-image-fuzz";
    let packages = "-p ferry-abi -p ferry -p ferry-compiler".split(' ').chain(for_tests.split(' '));
    let target = layout::root().join("target");
    let old_system = OldSystem::find();
    cmd!(shell, "cargo build --locked --release {packages...} --target-dir {target}")
        .envs(old_system.iter().flat_map(OldSystem::cargo_environment))
        .quiet()
        .run()?;
    let (built, stage) = (target.join("release"), layout::stage());
    let lib = shell.create_dir(stage.join("lib"))?;

    replace(&shell.create_dir(stage.join("bin"))?.join("ferry"), |new| {
        Ok(shell.copy_file(built.join("ferry"), new)?)
    })?;
    for name in COMPILERS {
        symlink(Path::new("ferry"), &stage.join("bin").join(name))?;
    }
    let archive = built.join("libferry_abi.a");
    let mut flags = old_system.map(|system| system.link_flags()).unwrap_or_default();
    shell.create_dir(lib.join("ferry"))?;
    compiler::build(shell, &built.join("libferry_compiler.a"), &lib, &flags)?;
    flags.push("-Wl,-z,defs".into());
    replace(&lib.join(SONAME), |new| link_library(shell, &archive, new, &flags))?;
    // One file serves the linker and every compiler, so that they all share one mapping table.
    let others = llvm::RELEASES.iter().map(|it| it.library).filter(|name| *name != SONAME);
    for name in others.chain(["libomptarget.so"]) {
        symlink(Path::new(SONAME), &lib.join(name))?;
    }
    libomp::add_to(shell, &lib)?;
    device_rtl::build(&lib)?;
    for (file, symbol) in [("for-sim.bc", FOR_SIMULATOR_SYMBOL), ("for-gpu.bc", FOR_GPU_SYMBOL)] {
        for triple in [NVPTX, AMDGCN] {
            replace(&lib.join(triple).join(file), |new| write_mark(shell, triple, symbol, new))?;
        }
    }
    cmd!(shell, "cp -R -u device-rtl/include tools/ferry/configs tools/ferry/openmpi {lib}/ferry")
        .quiet()
        .run()?;
    let stand_ins = shell.create_dir(lib.join("ferry/stand-ins"))?;
    for name in ["flang", "ptxas", "host-device-ld"] {
        symlink(Path::new("../../../bin/ferry"), &stand_ins.join(name))?;
    }
    let for_links = shell.create_dir(lib.join("ferry/link"))?;
    symlink(Path::new("../../../bin/ferry"), &for_links.join("clang-linker-wrapper"))?;
    let toolkit = shell.create_dir(lib.join("ferry/whole-program/bin"))?;
    for name in ["nvlink", "ptxas"] {
        symlink(Path::new("../../../../bin/ferry"), &toolkit.join(name))?;
    }

    resources::add_to(shell, &stage)
}

/// Bitcode with one symbol, which tells the runtime what an image that it is linked into is for.
fn write_mark(shell: &Shell, triple: &str, symbol: &str, file: &Path) -> Result<()> {
    let opt = layout::llvm_tool("opt");
    let space = if triple == AMDGCN { "addrspace(1) " } else { "" };
    let module = format!("@{symbol} = weak protected {space}constant i32 {MARK_VERSION}");
    Ok(cmd!(shell, "{opt} -mtriple={triple} -o {file}").stdin(module).quiet().run()?)
}

pub fn link_library(shell: &Shell, archive: &Path, library: &Path, flags: &[String]) -> Result<()> {
    // With `nodelete`, closing the last library that offloads does not take away our threads' code.
    let options = "--gc-sections,--strip-debug,--as-needed,-z,nodelete,-z,relro,-z,now";
    cmd!(shell, "cc {flags...} -shared -o {library} -Wl,-soname,{SONAME},{options}")
        .arg("-Wl,--version-script=libomptarget/abi/exports.map,--whole-archive")
        .arg(archive)
        .args(["-Wl,--no-whole-archive", "-lm", "-ldl", "-lpthread"])
        .quiet()
        .run()?;
    Ok(())
}

pub fn install(shell: &Shell, prefix: &Path) -> Result<()> {
    let stage = layout::stage();
    shell.create_dir(prefix)?;
    cmd!(shell, "cp -R --no-dereference --remove-destination {stage}/bin {stage}/lib {stage}/include {stage}/share {prefix}").run()?;
    // The links there lead into the checkout, which may go.
    if stage.join("libexec").exists() {
        cmd!(shell, "cp -R --dereference --remove-destination {stage}/libexec {prefix}").run()?;
    }
    Ok(())
}
