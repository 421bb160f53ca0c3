//! The tree that this program is part of. It is found from the program, so it can be moved.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

pub const LIBRARY: &str = ferry_contract::llvm::OWN.library;

pub struct Installation {
    pub prefix: PathBuf,
}

impl Installation {
    pub fn find() -> Result<Self> {
        let program = std::env::current_exe().context("cannot tell where ferry is installed")?;
        let found = Self { prefix: program.ancestors().nth(2).unwrap_or(Path::new("/")).into() };
        let library = found.lib().join(LIBRARY);
        ensure!(library.exists(), "{} is missing. Install with `make install`", library.display());
        Ok(found)
    }

    pub fn lib(&self) -> PathBuf {
        self.prefix.join("lib")
    }

    pub fn compiler_stage(&self) -> PathBuf {
        self.lib().join(ferry_jit::STAGE_FILE)
    }

    /// They stand before the system's in a GPU's code.
    pub fn device_headers(&self) -> PathBuf {
        self.lib().join("ferry/include")
    }

    /// The little of the compiler stage that needs more than the IR has.
    pub fn clang_plugin(&self) -> PathBuf {
        self.lib().join("ferry/libferry-clang.so")
    }

    /// It is built only where flang is installed.
    pub fn flang_plugin(&self) -> Result<PathBuf> {
        let plugin = self.lib().join("ferry/libferry-flang.so");
        ensure!(
            plugin.exists(),
            "this Ferry was built without flang. Install flang 22, and run `make install` again"
        );
        Ok(plugin)
    }

    pub fn include(&self) -> PathBuf {
        self.prefix.join("include")
    }

    /// Programs that only Ferry calls.
    pub fn libexec(&self) -> PathBuf {
        self.prefix.join("libexec/ferry")
    }
}

/// An environment variable, unless it is blank.
pub fn setting(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.as_encoded_bytes().trim_ascii().is_empty())
}

/// Ferry's, in the folder that `variable` names, or else in `usual` under the user's home.
pub fn user_folder(variable: &str, usual: &str) -> Option<PathBuf> {
    let named = setting(variable).map(PathBuf::from);
    Some(named.or_else(|| Some(std::env::home_dir()?.join(usual)))?.join("ferry"))
}

/// The search path in `variable`, with `first` in front.
pub fn prepend(variable: &str, first: impl IntoIterator<Item = PathBuf>) -> Result<OsString> {
    let rest = setting(variable);
    std::env::join_paths(first.into_iter().chain(rest.iter().flat_map(std::env::split_paths)))
        .with_context(|| format!("a folder with a colon in its name cannot be on {variable}"))
}

/// `-L` and `/some/folder` as one argument.
pub fn flag(name: &str, path: &Path) -> OsString {
    OsString::from_iter([name.as_ref(), path.as_os_str()])
}
