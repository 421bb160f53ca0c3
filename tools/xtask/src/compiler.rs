//! Links the compiler stage: the Rust crate, with the C++ that LLVM asks of a plugin, and clang's plugin.

use std::path::{Path, PathBuf};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::layout::{self, is_newer, llvm_tool};

/// clang's plugin comes first.
pub const SOURCES: [&str; 6] = [
    "compiler/clang/restricted.cpp",
    "compiler/clang/schedules.cpp",
    "compiler/clang/sections.cpp",
    "compiler/clang/virtual_tables.cpp",
    "compiler/ir/missing.cpp",
    "compiler/ir/plugin.cpp",
];
const HEADER: &str = "compiler/clang/action.h";

/// LLVM has no exceptions, and may have no type information.
pub fn cxx_flags() -> Vec<String> {
    let flags = "-std=c++17 -O1 -fPIC -fno-rtti -fno-exceptions -DNDEBUG -Wall -Wextra -isystem";
    flags
        .split(' ')
        .map(String::from)
        .chain([llvm_tool("../include").display().to_string()])
        .collect()
}

/// In a tree.
pub fn file(lib: &Path) -> PathBuf {
    lib.join(ferry_jit::STAGE_FILE)
}

pub fn build(shell: &Shell, archive: &Path, lib: &Path, link_flags: &[String]) -> Result<()> {
    let (work, flags) = (shell.create_dir(layout::build().join("compiler"))?, cxx_flags());
    // Another LLVM has other headers.
    let settings = work.join("settings");
    let wanted = format!("{flags:?} {link_flags:?}");
    if shell.read_file(&settings).ok().as_ref() != Some(&wanted) {
        shell.write_file(&settings, wanted)?;
    }
    let (clang, mut inputs) = (llvm_tool("clang++"), Vec::new());
    for source in SOURCES.map(|it| layout::root().join(it)) {
        let object = work.join(source.with_extension("o").file_name().unwrap_or_default());
        if !is_newer(&object, [&source, &settings, &layout::root().join(HEADER)]) {
            let flags = &flags;
            cmd!(shell, "{clang} {flags...} -c {source} -o {object}").quiet().run()?;
        }
        inputs.push(object);
    }
    inputs.push(archive.into());
    let (for_clang, for_llvm) = inputs.split_at(4);
    link(shell, for_clang, &lib.join("ferry/libferry-clang.so"), link_flags)?;
    link(shell, for_llvm, &file(lib), link_flags)
}

fn link(shell: &Shell, inputs: &[PathBuf], plugin: &Path, link_flags: &[String]) -> Result<()> {
    if is_newer(plugin, inputs) {
        return Ok(());
    }
    // LLVM and the C++ library are those of the process that loads it. With `now`, one that lacks a
    // function fails there and then.
    let options = "-Wl,--gc-sections,--strip-debug,--as-needed,-z,relro,-z,now";
    layout::replace(plugin, |new| {
        cmd!(shell, "cc {link_flags...} -shared -o {new} {options} {inputs...} -lm -ldl -lpthread")
            .arg("-Wl,--version-script=compiler/exports.map")
            .quiet()
            .run()?;
        Ok(())
    })
}
