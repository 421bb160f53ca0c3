//! Where things are in the checkout, and how they are renewed.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use xshell::Shell;

pub fn root() -> &'static Path {
    let manifest = Path::new(env!("CARGO_MANIFEST_DIR"));
    manifest.ancestors().nth(2).expect("xtask lies two folders below the root")
}

/// All that the build makes, but for cargo's own output.
pub fn build() -> PathBuf {
    root().join("build")
}

/// The tree that `make install` copies, and that the tests run against.
pub fn stage() -> PathBuf {
    build().join("stage")
}

/// One of LLVM's tools, by its unversioned name.
pub fn llvm_tool(name: &str) -> PathBuf {
    let folder =
        std::env::var_os("FERRY_LLVM_BIN").unwrap_or_else(|| "/usr/lib/llvm-22/bin".into());
    Path::new(&folder).join(name)
}

/// What set-up downloads.
pub fn downloads() -> PathBuf {
    build().join("downloads")
}

/// `fill` makes the folder of that name among the downloads, unless an earlier call has succeeded.
pub fn download_once(
    shell: &Shell,
    name: &str,
    fill: impl FnOnce(&Path) -> Result<()>,
) -> Result<()> {
    let folder = downloads().join(name);
    let mark = folder.join("unpacked");
    if !mark.exists() {
        shell.remove_path(&folder)?;
        fill(&folder)?;
        shell.write_file(mark, "")?;
    }
    Ok(())
}

/// A program that is running from `file` goes on with the old one.
pub fn replace(file: &Path, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let new = file.with_added_extension(format!("new{}", std::process::id()));
    write(&new)?;
    fs::rename(&new, file).with_context(|| format!("cannot replace {}", file.display()))
}

pub fn symlink(to: &Path, name: &Path) -> Result<()> {
    replace(name, |new| Ok(std::os::unix::fs::symlink(to, new)?))
}

/// Whether `output` is there, and was written after each input.
pub fn is_newer(output: &Path, inputs: impl IntoIterator<Item: AsRef<Path>>) -> bool {
    let modified = |file: &Path| fs::metadata(file).and_then(|metadata| metadata.modified()).ok();
    modified(output) > inputs.into_iter().filter_map(|file| modified(file.as_ref())).max()
}
