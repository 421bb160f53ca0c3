//! Links the compiler stage: the Rust crate, with the C++ that LLVM asks of a plugin, and the
//! plugins of the two front ends.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::layout::{self, is_newer, llvm_tool};

/// A folder of C++ under `compiler`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Llvm,
    Clang,
    Flang,
}

/// Each of flang's passes includes it, and would take half a minute to.
const SHARED_HEADER: &str = "compiler/flang/flang.h";

impl Part {
    /// Without flang, Ferry serves C and C++.
    pub fn buildable() -> Vec<Self> {
        let has = |header: &str| llvm_tool("../include").join(header).exists();
        let has_flang = has("flang/Lower/Bridge.h") && has("mlir/IR/Operation.h");
        [Self::Llvm, Self::Clang].into_iter().chain(has_flang.then_some(Self::Flang)).collect()
    }

    fn folder(self) -> &'static str {
        match self {
            Self::Llvm => "ir",
            Self::Clang => "clang",
            Self::Flang => "flang",
        }
    }

    pub fn files(self, shell: &Shell, extension: &str) -> Result<Vec<PathBuf>> {
        let files = shell.read_dir(layout::root().join("compiler").join(self.folder()))?;
        Ok(files
            .into_iter()
            .filter(|it| it.extension().is_some_and(|it| it == extension))
            .collect())
    }

    fn work(self) -> PathBuf {
        layout::build().join("compiler").join(self.folder())
    }

    fn settings(self) -> PathBuf {
        self.work().join("settings")
    }

    /// Makes the files that they name.
    pub fn flags(self, shell: &Shell) -> Result<Vec<String>> {
        // LLVM has no exceptions, and may have no type information.
        let flags = "-std=c++17 -O1 -fPIC -fno-rtti -fno-exceptions -DNDEBUG -Wall -Wextra \
                     -DFLANG_LITTLE_ENDIAN -isystem";
        let mut flags = Vec::from_iter(flags.split_whitespace().map(String::from));
        flags.push(llvm_tool("../include").display().to_string());
        // Another LLVM has other headers.
        let (clang, settings) = (llvm_tool("clang++"), self.settings());
        let wanted = format!("{flags:?} {}", cmd!(shell, "{clang} --version").read()?);
        write_if_changed(shell, &settings, wanted)?;
        if self == Self::Flang {
            let (header, ready) =
                (layout::root().join(SHARED_HEADER), self.work().join("flang.pch"));
            if !is_newer(&ready, [&header, &settings]) {
                let (flags, options) = (&flags, ["-xc++-header", "-fpch-instantiate-templates"]);
                cmd!(shell, "{clang} {flags...} {options...} {header} -o {ready}").quiet().run()?;
            }
            flags.extend(["-include-pch".into(), ready.display().to_string()]);
        }
        Ok(flags)
    }

    fn compile(self, shell: &Shell) -> Result<Vec<PathBuf>> {
        let (flags, clang) = (&self.flags(shell)?, llvm_tool("clang++"));
        let (work, settings) = (self.work(), self.settings());
        let (headers, mut objects, mut commands) =
            (self.files(shell, "h")?, Vec::new(), Vec::new());
        for source in self.files(shell, "cpp")? {
            let object = work.join(source.with_extension("o").file_name().unwrap_or_default());
            if !is_newer(&object, headers.iter().chain([&source, &settings])) {
                commands.push(cmd!(shell, "{clang} {flags...} -c {source} -o {object}").into());
            }
            objects.push(object);
        }
        run_side_by_side(commands)?;
        Ok(objects)
    }
}

fn write_if_changed(shell: &Shell, file: &Path, text: String) -> Result<()> {
    if shell.read_file(file).ok().as_ref() != Some(&text) {
        shell.write_file(file, text)?;
    }
    Ok(())
}

pub fn run_side_by_side(commands: Vec<Command>) -> Result<()> {
    // Each takes up to 2 GB.
    const MOST_AT_ONCE: usize = 4;
    let (left, failed) = (Mutex::new(commands.into_iter()), Mutex::new(Vec::new()));
    let next = || left.lock().expect("no thread panics").next();
    let count = std::thread::available_parallelism()?.get().min(MOST_AT_ONCE);
    std::thread::scope(|scope| {
        for _ in 0..count {
            scope.spawn(|| {
                while let Some(mut command) = next() {
                    if !command.status().is_ok_and(|it| it.success()) {
                        failed.lock().expect("no thread panics").push(format!("{command:?}"));
                    }
                }
            });
        }
    });
    let failed = failed.into_inner()?;
    ensure!(failed.is_empty(), "these commands failed:\n{}", failed.join("\n"));
    Ok(())
}

/// In a tree.
pub fn file(lib: &Path) -> PathBuf {
    lib.join(ferry_jit::STAGE_FILE)
}

pub fn build(shell: &Shell, archive: &Path, lib: &Path, link_flags: &[String]) -> Result<()> {
    let settings = layout::build().join("compiler/link");
    write_if_changed(shell, &settings, link_flags.join(" "))?;
    for part in Part::buildable() {
        let mut inputs = part.compile(shell)?;
        let plugin = if part == Part::Llvm {
            inputs.push(archive.into());
            file(lib)
        } else {
            lib.join(format!("ferry/libferry-{}.so", part.folder()))
        };
        if !is_newer(&plugin, inputs.iter().chain([&settings])) {
            link(shell, &inputs, &plugin, link_flags)?;
        }
    }
    Ok(())
}

fn link(shell: &Shell, inputs: &[PathBuf], plugin: &Path, link_flags: &[String]) -> Result<()> {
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
